#pragma once

#include <CLI/CLI.hpp>

#include "goshawk/base/error.h"
#include "goshawk/base/program.h"

namespace goshawk {

/// Parses the arguments. Returns false if they asked for the help or the version, now printed.
inline bool parse_arguments(CLI::App& app, int argc, char** argv) {
  app.set_version_flag("--version", "goshawk " + version());
  try {
    app.parse(argc, argv);
    return true;
  } catch (const CLI::Success& request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    throw InputError("{}.\nSee {} --help.", error.what(), app.get_name());
  }
}

}  // namespace goshawk
