#pragma once

#include "goshawk/modeling/model.h"
#include "goshawk/ops/runtime/cpu_allocator.h"
#include "goshawk/ops/runtime/uploader.h"
#include "goshawk/structures/parameters.h"
#include "goshawk/tasks/task.h"

namespace goshawk {

/// A model, with its tensors, its device, its task and the classes that its outputs stand for.
/// jobs/setup/build_network.h makes one from a config.
struct Network {
  /// The batch on the device and ready, at once. A loader calls the uploader's two halves itself.
  Batch upload(Batch batch) const { return uploader.receive(uploader.send(std::move(batch))); }

  /// Runs the model on a batch that is on the device, and on any augmented ones that are not yet.
  /// The result is on the host.
  ModelOutput predict(const Batch& batch, std::vector<AugmentedBatch> augmented) const {
    return validate(batch, std::move(augmented), /*with_losses=*/false).output;
  }

  /// The same. Any losses stay on the device.
  Validated validate(const Batch& batch, std::vector<AugmentedBatch> augmented,
                     bool with_losses) const {
    for (AugmentedBatch& one : augmented) one.batch = upload(std::move(one.batch));
    Validated found = with_losses ? model->validate(batch, augmented)
                                  : Validated{.output = model->predict(batch, augmented)};
    std::visit([](auto& output) { output = output.to(at::kCPU); }, found.output);
    return found;
  }

  TestTransforms test_transforms() const { return task->test_transforms(size_divisibility); }

  std::shared_ptr<void> pool_lease = ops::pool_lease();  // first, so that it goes last
  at::Device device;
  ops::Uploader uploader;
  std::shared_ptr<const Task> task;
  ClassTable labels;
  int outputs = 0;  // with the background; at least labels.size()
  Parameters parameters;
  std::unique_ptr<Model> model;
  int size_divisibility = 1;  // suits both the model and the config
};

}  // namespace goshawk
