#pragma once

#include "goshawk/modeling/model.h"
#include "goshawk/report/records.h"
#include "goshawk/solver/optimizer.h"

namespace goshawk {

struct Gradients {
  std::vector<NamedValue> losses;  // first "loss", their sum
  double norm = 0;
};

/// Leaves the gradient of the batch's losses on the parameters. The batch runs in `parts`, each
/// normalised by itself and weighted by its share of the images.
Gradients compute_gradients(const Model& model, const Optimizer& optimizer, Collective& ranks,
                            const Batch& batch, int parts);

/// The losses as one tensor.
Tensor values_of(const Losses& losses);

/// Their sum as "loss", and then each of `values`, which is on the CPU, under its name in `losses`.
std::vector<NamedValue> named(const Losses& losses, const Tensor& values);

/// The least number of parts, from `parts` on, in which the batch's gradient fits in the device's
/// memory. Throws std::runtime_error if not even one image does. Changes no weight.
int parts_that_fit(const Model& model, const Optimizer& optimizer, const Batch& batch, int parts);

}  // namespace goshawk
