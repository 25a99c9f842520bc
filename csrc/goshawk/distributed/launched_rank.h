#pragma once

#include "goshawk/distributed/child.h"
#include "goshawk/distributed/pulse_line.h"

namespace goshawk {

/// A rank as launch_net sees it: a process, and what it says of itself. A program that sends no
/// heartbeats counts as healthy until it exits or is suspended.
class LaunchedRank {
 public:
  LaunchedRank(int rank, const std::vector<std::string>& command,
               std::map<std::string, std::string> variables);

  /// Takes in the news. Returns how the rank has failed, if it has.
  std::optional<Outcome> poll();

  const Pulse& pulse() const { return pulse_; }

  /// Whether it runs, and could still act on a request.
  bool is_responsive();

  void signal(int number) const { child_.signal_group(number); }

  /// Asks it to exit, since the job has ended.
  void dismiss(const Outcome& outcome);

 private:
  LaunchedRank(int rank, const std::vector<std::string>& command,
               const std::map<std::string, std::string>& variables,
               std::pair<Descriptor, Descriptor> ends);

  Outcome failure(int status) const;

  Child child_;
  PulseLine line_;
  Pulse pulse_;

  bool speaks_ = false;
  Stopwatch since_heard_;
};

}  // namespace goshawk
