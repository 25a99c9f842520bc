#include "goshawk/evaluation/precision_envelope.h"

#include <algorithm>

namespace goshawk {

double average_precision(std::span<const double> precisions, double objects) {
  constexpr int kRecallPoints = 101;
  double sum = 0;
  double best = 0;
  size_t hits = precisions.size();
  for (int point = kRecallPoints - 1; point >= 0; --point) {
    for (; hits > 0 && static_cast<double>(hits) / objects >= point * 0.01; --hits)
      best = std::max(best, precisions[hits - 1]);
    sum += best;
  }
  return sum / kRecallPoints;
}

}  // namespace goshawk
