#pragma once

#include <CLI/CLI.hpp>

#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/program.h"

namespace goshawk {

/// Parses the arguments. Returns false if they asked for the help or the version, now printed.
/// The help ends with the `examples`, which are arguments of this program.
inline bool parse_arguments(CLI::App& app, int argc, char** argv,
                            std::initializer_list<const char*> examples) {
  std::string footer = app.get_footer() + (app.get_footer().empty() ? "" : "\n\n") + "Examples:";
  for (const char* example : examples) footer += "\n  " + app.get_name() + ' ' + example;
  app.footer(footer);
  app.get_formatter()->enable_footer_formatting(false);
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

/// The words that are left over. One in capitals that names no file is a config key, and the next
/// is its value.
inline std::pair<std::vector<std::string>, std::vector<std::string>> paths_and_settings(
    const CLI::App& app) {
  std::vector<std::string> paths;
  std::vector<std::string> settings;
  for (const std::string& word : app.remaining()) {
    const bool is_key =
        word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.") == std::string::npos &&
        !is_present(word);
    if (settings.size() % 2 == 1 || is_key) {
      settings.push_back(word);
    } else if (!word.starts_with("--")) {
      paths.push_back(word);
    } else if (word != "--") {
      throw InputError("there is no option {}.\nSee {} --help.", word, app.get_name());
    }
  }
  return {paths, settings};
}

}  // namespace goshawk
