#pragma once

#include "goshawk/structures/detections.h"

namespace goshawk {

/// A query's mask logits are the products of its vector with each pixel's, plus the bias.
struct MaskVectors {
  Tensor pixels;   // [N, H, W, C], over the whole input
  Tensor queries;  // [N, Q, C]
  Tensor bias;     // [1]
};

/// What L layers say of the Q queries of N images, in float32.
struct QueryOutputs {
  Tensor logits;  // [L, N, Q, C]
  Tensor boxes;   // [L, N, Q, 4]: the middle and the sides, as fractions of the image
  std::vector<MaskVectors> masks;  // by layer; empty without a mask head
};

/// Such `boxes` [..., N, K, 4] as corners in images of `sizes` [N, 2], and back.
Tensor corners_of(const Tensor& boxes, const Tensor& sizes);
Tensor centred_fractions_of(const Tensor& corners, const Tensor& sizes);

/// Pairs of a query and a label, each [N, K].
struct QueryChoices {
  Tensor queries;
  Tensor labels;
  Tensor scores;
};

/// Those of `chosen` that score above the threshold, with the last layer's boxes and masks. It
/// reads one number back to the host.
Detections detections_of(const QueryOutputs& outputs, const QueryChoices& chosen,
                         const Tensor& sizes, double threshold);

}  // namespace goshawk
