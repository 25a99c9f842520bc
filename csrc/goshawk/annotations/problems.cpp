#include "goshawk/annotations/problems.h"

#include <fmt/ranges.h>

#include <ranges>

namespace goshawk {

std::optional<Problem> Problems::total_of(std::initializer_list<const Fault*> faults) const {
  std::optional<Problem> commonest;
  int64_t total = 0;
  for (const Problem& problem : all_) {
    if (std::ranges::count(faults, problem.fault.kind, &Fault::kind) == 0) continue;
    total += problem.count;
    if (!commonest || problem.count > commonest->count) commonest = problem;
  }
  if (commonest) commonest->count = total;
  return commonest;
}

std::string Problems::summary(size_t places) const {
  std::string text;
  for (const Problem& problem : all_) {
    text += fmt::format("\n{} × {}: {}{}", problem.count, problem.fault.outcome,
                        fmt::join(problem.places | std::views::take(places), "; "),
                        std::cmp_greater(problem.count, places) ? "; ..." : "");
  }
  return text;
}

}  // namespace goshawk
