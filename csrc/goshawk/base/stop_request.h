#pragma once

#include <stdexcept>
#include <vector>

namespace goshawk {

class StopRequested : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// SIGINT, SIGTERM, the SIGUSR1 that Slurm can send before a time limit, and the SIGHUP of a closed
/// terminal, unless `nohup` has had that ignored.
std::vector<int> stop_signals();

/// From now on those only ask the program to stop. Ctrl-C again, a second or more later, ends it at
/// once.
void catch_stop_signals();

/// The number of the signal that has come, or 0.
int stop_signal();

/// Throws StopRequested with that signal's name. If there is none, it came to another rank.
[[noreturn]] void stop_as_requested();

}  // namespace goshawk
