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

/// One of the built programs, running in `folder`. `prefix` has NAME=VALUE entries to add to its
/// environment, and then any command to start it with.
class Process {
 public:
  Process(const std::string& program, const Words& arguments, const fs::path& folder,
          const Words& prefix = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Returns once it has printed this, or fails the test after a minute.
  void wait_for(const std::string& text) const;
  void send(int signal) const;
  Finished finish();

 private:
  Scratch streams_;
  pid_t id_ = 0;
};

/// Runs one of the built programs to its end.
Finished run(const std::string& program, const Words& arguments, const fs::path& folder,
             const Words& prefix = {});

::testing::AssertionResult succeeded(const Finished& run);

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace goshawk::test
