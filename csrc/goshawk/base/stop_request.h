#pragma once

#include <stdexcept>

namespace goshawk {

class StopRequested : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// From now on SIGTERM and SIGINT only ask the program to stop. Ctrl-C again, a second or more
/// later, ends it at once.
void catch_stop_signals();

/// The number of the signal that has come, or 0.
int stop_signal();

/// Throws StopRequested with that signal's name. If there is none, it came to another rank.
[[noreturn]] void stop_as_requested();

}  // namespace goshawk
