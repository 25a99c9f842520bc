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

/// Throws StopRequested, with the signal's name, if one has come.
void stop_if_requested();

}  // namespace goshawk
