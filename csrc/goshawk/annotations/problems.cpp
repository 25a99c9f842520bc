#include "goshawk/annotations/problems.h"

#include <fmt/ranges.h>

#include <ranges>

namespace goshawk {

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
