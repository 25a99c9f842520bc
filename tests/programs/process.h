#pragma once

#include <string>
#include <vector>

#include "tests/support/scratch.h"

namespace goshawk::test {

using Words = std::vector<std::string>;

struct Finished {
  int status;  // 128 + the signal, if one ended it
  std::string out;
  std::string errors;
};

/// Runs one of the built programs in `folder`. `environment` has NAME=VALUE entries to add.
Finished run(const std::string& program, const Words& arguments, const fs::path& folder,
             const Words& environment = {});

::testing::AssertionResult succeeded(const Finished& run);

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace goshawk::test
