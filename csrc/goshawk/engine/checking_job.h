#pragma once

#include "goshawk/config/config.h"

namespace goshawk {

struct CheckingJob {
  Config config;
  std::string path;   // or a catalog name
  std::string sheet;  // where the contact sheet goes; empty for nowhere
  bool json = false;
};

/// What `check_dataset` does: prints a report on every split at the path. Then throws InputError if
/// training would refuse one.
void run_checking(const CheckingJob& job);

}  // namespace goshawk
