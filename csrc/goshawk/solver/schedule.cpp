#include "goshawk/solver/schedule.h"

#include <algorithm>
#include <cmath>

namespace goshawk {

double learning_rate(const ScheduleOptions& options, int64_t done) {
  double warmup = 1;
  if (done < options.warmup_updates) {
    const double progress =
        options.warmup_method == "linear" ? static_cast<double>(done) / options.warmup_updates : 0;
    warmup = options.warmup_factor * (1 - progress) + progress;
  }
  const auto steps = std::ranges::count_if(options.steps, [&](int step) { return step <= done; });
  return options.base_rate * warmup * std::pow(options.gamma, steps);
}

}  // namespace goshawk
