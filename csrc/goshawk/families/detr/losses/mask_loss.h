#pragma once

#include "goshawk/families/detr/query_outputs.h"
#include "goshawk/structures/batch.h"

namespace goshawk {

/// The true masks of a batch of square images with no padding.
class TrueMasks {
 public:
  /// It reads the device once.
  explicit TrueMasks(const Batch& batch);

  /// [N, G, P]: each mask's pixel under each of its image's `points` [N, P, 2], which are
  /// fractions.
  Tensor under(const Tensor& points) const;
  /// [N, G] float32: 1 for an object that has a mask.
  const Tensor& present() const { return present_; }

 private:
  int64_t side_;
  Tensor objects_;  // [M] int64: positions among the N·G
  Tensor bitmaps_;  // [M, side²]
  Tensor present_;
};

/// Cross-entropy and the Dice loss.
struct MaskErrors {
  Tensor entropy;
  Tensor dice;
};

/// Compares one layer's masks with the true ones at random points, as Mask2Former does (Cheng et
/// al., 2022). All masks of an image share the points, so no whole mask is ever computed.
class MaskLoss {
 public:
  /// Each layer has its own `stream` of the images' `seeds`.
  MaskLoss(const MaskVectors& masks, const TrueMasks& truth, const Tensor& seeds, int64_t stream);

  /// Each [N, G, Q], with no gradient.
  MaskErrors costs() const;

  /// Each summed over the queries that `objects` [N, Q] gives one; an image has at most `most` of
  /// those. A mask counts mostly at the points where it is least sure.
  MaskErrors errors(const Tensor& objects, int64_t most) const;

 private:
  // The points come in three runs: for the matching, to choose the uncertain ones from, and those
  // that always count.
  int64_t matching_points_;
  int64_t loss_points_;
  int64_t uncertain_points_;
  Tensor pixels_;  // [N, points, C]
  Tensor truth_;   // [N, G, points]
  Tensor present_;
  Tensor queries_;
  Tensor bias_;
};

}  // namespace goshawk
