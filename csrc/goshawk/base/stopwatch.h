#pragma once

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

namespace goshawk {

/// Measures the time since it was made.
class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// A clock for deadlines, to be read often. It leaves out the time for which this process was
/// itself suspended, so a job that is paused as a whole does not wake up to find everyone late.
class AwakeClock {
 public:
  double seconds() { return total_ += std::min(std::exchange(lap_, {}).seconds(), kLongestLap); }

 private:
  static constexpr double kLongestLap = 1;

  Stopwatch lap_;
  double total_ = 0;
};

inline void sleep_for(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

}  // namespace goshawk
