#pragma once

#include "goshawk/structures/boxes.h"

namespace goshawk {

/// What a model finds in N images, padded to D, ordered by label.
struct Detections {
  Boxes boxes;
  Tensor scores;  // [N, D] float32
  Tensor labels;  // [N, D] int64, from 1
  Tensor masks;   // [N, D, M, M] float32 probabilities over each box; undefined without a mask head

  Detections to(at::Device device) const {
    return {.boxes = boxes.to(device),
            .scores = scores.to(device),
            .labels = labels.to(device),
            .masks = masks.defined() ? masks.to(device) : masks};
  }
};

}  // namespace goshawk
