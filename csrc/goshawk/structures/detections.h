#pragma once

#include "goshawk/structures/boxes.h"

namespace goshawk {

/// What a model finds in N images, padded to D, ordered by label.
struct Detections {
  Boxes boxes;
  Tensor scores;  // [N, D] float32
  Tensor labels;  // [N, D] int64, from 1
  Tensor masks;   // [N, D, M, M] float32 probabilities over each box; undefined without a mask head
  Tensor heat_maps;  // [N, D, J, M, M] float32 logits of each keypoint's place in the box; likewise

  /// [N, D, M, M] float32 logits over the whole input, from a model that has no `masks` by box.
  Tensor image_masks;

  Detections to(at::Device device) const {
    Detections moved = *this;
    for (Tensor* tensor : {&moved.boxes.corners, &moved.boxes.counts, &moved.scores, &moved.labels,
                           &moved.masks, &moved.heat_maps, &moved.image_masks}) {
      if (tensor->defined()) *tensor = tensor->to(device);
    }
    return moved;
  }
};

}  // namespace goshawk
