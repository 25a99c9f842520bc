#pragma once

#include "goshawk/structures/boxes.h"

namespace goshawk {

/// What a model finds in N images, padded to D, ordered by label.
struct Detections {
  Boxes boxes;
  Tensor scores;  // [N, D] float32
  Tensor labels;  // [N, D] int64, from 1
  Tensor masks;   // [N, D, M, M] float32 probabilities over each box; undefined without a mask head
  Tensor heat_maps;  // [N, D, J, M, M] float32 logits of each joint's place in the box; likewise

  Detections to(at::Device device) const {
    return {.boxes = boxes.to(device),
            .scores = scores.to(device),
            .labels = labels.to(device),
            .masks = masks.defined() ? masks.to(device) : masks,
            .heat_maps = heat_maps.defined() ? heat_maps.to(device) : heat_maps};
  }
};

}  // namespace goshawk
