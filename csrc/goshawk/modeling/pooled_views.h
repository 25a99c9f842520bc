#pragma once

#include <functional>
#include <span>

#include "goshawk/modeling/detection_filter.h"
#include "goshawk/structures/batch.h"

namespace goshawk {

/// Test-time augmentation: `own`, the candidates of images of `sizes` [N, 2], joined by those that
/// `find` gives for each of `others`, in the same pixels. With other views, scores up to
/// `least_score` may be left out.
Candidates pool_views(const Candidates& own, const Tensor& sizes, std::span<const OtherView> others,
                      const std::function<Candidates(const Batch&)>& find, double least_score,
                      Conventions conventions);

}  // namespace goshawk
