#pragma once

#include <optional>
#include <vector>

#include "goshawk/structures/boxes.h"
#include "goshawk/structures/instance_mask.h"

namespace goshawk {

/// The true objects of N images, padded to G, which is at least 1.
struct Objects {
  Boxes boxes;
  Tensor labels;                                 // [N, G] int64, from 1; 0 for the padding
  std::vector<std::vector<InstanceMask>> masks;  // by image and object, on the host
  std::optional<Boxes> ignored;  // neither objects nor background; absent if no image has any
};

/// The input of a model.
struct Batch {
  Tensor images;  // [N, 3, H, W] float32, channels last, normalised, zero right and below
  Tensor sizes;   // [N, 2] float32: the width and height without padding
  Tensor seeds;   // [N] int64: decide which anchors and RoIs of each image are sampled
  Objects objects;

  /// The images from `first` up to `end`.
  Batch slice(int64_t first, int64_t end) const {
    return {
        .images = images.slice(0, first, end),
        .sizes = sizes.slice(0, first, end),
        .seeds = seeds.slice(0, first, end),
        .objects = {.boxes = objects.boxes.slice(first, end),
                    .labels = objects.labels.slice(0, first, end),
                    .masks = {objects.masks.begin() + first, objects.masks.begin() + end},
                    .ignored = objects.ignored ? std::optional(objects.ignored->slice(first, end))
                                               : std::nullopt}};
  }

  Batch to(at::Device device) && {
    return {.images = images.to(device),
            .sizes = sizes.to(device),
            .seeds = seeds.to(device),
            .objects = {.boxes = objects.boxes.to(device),
                        .labels = objects.labels.to(device),
                        .masks = std::move(objects.masks),
                        .ignored = objects.ignored ? std::optional(objects.ignored->to(device))
                                                   : std::nullopt}};
  }
};

}  // namespace goshawk
