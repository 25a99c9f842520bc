#pragma once

#include <functional>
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

/// One of the built programs, or any by its full path, running in `folder`. `prefix` has NAME=VALUE
/// entries to add to its environment, and then any command to start it with.
class Process {
 public:
  Process(const std::string& program, const Words& arguments, const fs::path& folder,
          const Words& prefix = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Returns once it has printed this so many times, or fails the test after a minute.
  void wait_for(const std::string& text, int times = 1) const;

  /// Its children, theirs, and so on.
  std::vector<pid_t> descendants() const;

  /// The one of them that has this RANK in its environment.
  pid_t rank(int number) const;

  pid_t id() const { return id_; }
  void send(int signal) const;
  Finished finish();

 private:
  Scratch streams_;
  pid_t id_ = 0;
};

fs::path program_path(const std::string& name);

/// Whether the process is there, and no zombie.
bool is_running(pid_t id);

/// Waits for `condition`, for up to a minute. Returns whether it came true.
bool eventually(const std::function<bool()>& condition);

/// Runs one of the built programs to its end.
Finished run(const std::string& program, const Words& arguments, const fs::path& folder,
             const Words& prefix = {});

/// A `prefix` under which the permissions of files hold, even for root.
Words without_privileges();

::testing::AssertionResult succeeded(const Finished& run);

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace goshawk::test
