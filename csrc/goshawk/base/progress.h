#pragma once

#include <string>

#include "goshawk/base/stopwatch.h"

namespace goshawk {

/// The progress of a long task: a bar on a terminal, and otherwise a log line now and then.
class Progress {
 public:
  Progress(std::string task, std::string unit);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// A `total` of 0 means that it is not known.
  void update(double done, double total);

 private:
  std::string task_;
  std::string unit_;
  bool on_terminal_;
  bool drawn_ = false;
  Stopwatch since_start_;
  Stopwatch since_shown_;
};

}  // namespace goshawk
