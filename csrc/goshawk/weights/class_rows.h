#pragma once

#include <functional>
#include <optional>
#include <span>

#include "goshawk/structures/parameters.h"

// The layers that have rows for each class.

namespace goshawk {

enum class ClassLayer {
  kScores,       // a row for each label, the background first
  kBoxes,        // four for each label, or for each of two if they do not depend on the class
  kMasks,        // one for each label
  kDenseScores,  // for a pixel, or each anchor of a cell, one for each label but the background
};

/// The number of labels, with the background, of a whole detector's tensors.
std::optional<int> outputs_of(const NamedTensors& tensors);

/// The number of joints, if they have a keypoint head.
std::optional<int> joints_of(const NamedTensors& tensors);

/// Replaces each weight and bias of those layers. `change` sees and returns it as [anchors, labels,
/// rows, ...]; `name` is the tensor's.
using RowChange =
    std::function<at::Tensor(ClassLayer layer, const std::string& name, const at::Tensor& rows)>;
void change_class_rows(NamedTensors& tensors, const RowChange& change);

/// What is the same for two spellings of a class: case aside, and with an underscore as a space.
std::string comparable_name(const std::string& name);

/// For each of `names`, the index of the same class in `trained`, if any, by comparable names. If
/// the counts are equal, a class that was only renamed keeps its place.
std::vector<std::optional<int>> match_classes(std::span<const std::string> names,
                                              std::span<const std::string> trained);

/// Keeps the rows of the background, and then those of `classes`, which count from 0.
void select_class_rows(NamedTensors& tensors, const std::vector<int64_t>& classes);

/// Fits `tensors` to the model's classes. Class i takes the rows of their class `sources[i]`, or
/// else the model's own.
void carry_class_rows(NamedTensors& tensors, const Parameters& model,
                      std::span<const std::optional<int>> sources);

}  // namespace goshawk
