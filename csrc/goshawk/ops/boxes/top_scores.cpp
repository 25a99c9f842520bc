#include "goshawk/ops/boxes/top_scores.h"

#include <algorithm>

#include "goshawk/ops/boxes/nms.h"
#include "goshawk/ops/runtime/floats_of.h"
#include "goshawk/ops/runtime/parallel.h"

namespace goshawk::ops {
namespace {

using Ranked = std::pair<float, int64_t>;  // a negated score and its index, so the best is least

/// A threshold rises as the scores pass, so that nearly all of them are only compared with it.
std::vector<Ranked> best_of(std::span<const float> scores, int64_t count) {
  constexpr int64_t kRun = 64;
  std::vector<Ranked> best;
  float threshold = kAbsent;
  const auto cut = [&] {
    std::ranges::nth_element(best, best.begin() + count - 1);
    best.resize(count);
    threshold = -best.back().first;
  };
  for (int64_t first = 0; first < std::ssize(scores); first += kRun) {
    const int64_t end = std::min(first + kRun, std::ssize(scores));
    int above = 0;
    for (int64_t i = first; i < end; ++i) above += scores[i] > threshold ? 1 : 0;
    if (above == 0 && first >= count) continue;
    for (int64_t i = first; i < end; ++i) {
      const float score = std::isfinite(scores[i]) ? scores[i] : kAbsent;
      if (score > threshold || i < count) best.emplace_back(-score, i);
    }
    if (std::ssize(best) >= 2 * count) cut();
  }
  cut();
  std::ranges::sort(best);
  return best;
}

}  // namespace

std::tuple<Tensor, Tensor> top_scores(const Tensor& scores, const SymInt& count) {
  if (!is_cpu_float(scores) || scores.requires_grad() || count == 0)
    return scores.nan_to_num(kAbsent, kAbsent, kAbsent).topk_symint(count, 1);
  const Tensor rows = scores.contiguous();
  const int64_t length = rows.size(1);
  const int64_t kept = count.expect_int();
  const Tensor values = at::empty({rows.size(0), kept}, at::kFloat);
  const Tensor indices = at::empty_like(values, at::kLong);
  for_each_task(rows.size(0), [&](int64_t row) {
    float* value = values.data_ptr<float>() + row * kept;
    int64_t* index = indices.data_ptr<int64_t>() + row * kept;
    for (const auto& [negated, place] :
         best_of(std::span(floats_of(rows) + row * length, length), kept)) {
      *value++ = -negated;
      *index++ = place;
    }
  });
  return {values, indices};
}

}  // namespace goshawk::ops
