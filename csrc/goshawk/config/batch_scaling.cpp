#include "goshawk/config/batch_scaling.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <limits>

#include "goshawk/base/log.h"

namespace goshawk::config {
namespace {

double scaled(double rate, int from, int to) {
  return rate * to / from;
}

/// Rounds up, so that no image is lost and no count becomes zero.
int scaled(int updates, int from, int to) {
  const int64_t count = (int64_t{updates} * from + to - 1) / to;
  return static_cast<int>(std::min<int64_t>(count, std::numeric_limits<int>::max()));
}

std::vector<int> scaled(std::vector<int> steps, int from, int to) {
  for (int& step : steps) step = scaled(step, from, to);
  return steps;
}

}  // namespace

void scale_to_batch(SolverOptions& solver, const std::map<std::string, int>& written_for) {
  std::string changes;
  const auto scale = [&](const char* key, auto& value) {
    const int from = written_for.at(key);
    if (from == solver.batch_size) return;
    const auto after = scaled(value, from, solver.batch_size);
    changes += fmt::format("\n{}: {} for {} images becomes {}", key, value, from, after);
    value = after;
  };
  scale("SOLVER.BASE_LR", solver.schedule.base_rate);
  scale("SOLVER.MAX_ITER", solver.schedule.updates);
  scale("SOLVER.STEPS", solver.schedule.steps);
  scale("SOLVER.WARMUP_ITERS", solver.schedule.warmup_updates);
  if (changes.empty()) return;
  log::info("Scaled to SOLVER.IMS_PER_BATCH {} (SOLVER.SCALE_WITH_BATCH False turns this off):{}",
            solver.batch_size, changes);
}

}  // namespace goshawk::config
