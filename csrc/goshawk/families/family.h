#pragma once

#include <memory>
#include "goshawk/config/schema.h"
#include "goshawk/families/detection_limit.h"
#include "goshawk/families/exported_weights.h"
#include "goshawk/modeling/anchor_generator.h"
#include "goshawk/modeling/model.h"
#include "goshawk/structures/imported_weights.h"

namespace goshawk {

/// The key that holds a model's number of classes.
struct ClassKey {
  const char* name;
  bool counts_background = true;
};

struct AnchorKeys {
  AnchorOptions anchors;
  const char* section;  // that has ANCHOR_SIZES and ASPECT_RATIOS
};

/// A kind of model: its config keys and their checks, how it is built, and its weights in other
/// frameworks. table.cpp lists them. A family has no state; its options are in `Config::options`.
class Family {
 public:
  virtual ~Family() = default;

  // Its config. The first two are called for every family, and the rest for the chosen one.

  virtual void declare_keys(const config::Section& root, Config& config) const = 0;
  /// Rewrites a config that is in the layout of the family's original code.
  virtual void translate(Config& /*config*/) const {}
  /// Whether the config asks for it. The first in the table that says so is chosen.
  virtual bool is_chosen(const Config& config) const = 0;
  /// Fills in the defaults that depend on other keys, and the options that have no key.
  virtual void derive(Config& /*config*/) const {}
  /// Throws InputError if keys that are each in range do not fit together.
  virtual void check(const Config& /*config*/) const {}
  /// Likewise if another family is chosen, and a key is set that makes sense only for this one.
  virtual void check_unchosen(const Config& /*config*/) const {}

  // Its model.

  /// Such as "Mask R-CNN".
  virtual std::string model_name(const Config& config) const = 0;
  /// One of the names in tasks/table.cpp.
  virtual std::string_view task(const Config& config) const = 0;
  /// `labels` is the number of classes plus one, for the background or the ignored pixels.
  virtual std::unique_ptr<Model> build(const Scope& root, const Config& config,
                                       int labels) const = 0;

  /// It sets a std::optional<int>, which is left empty for the data or the weights to decide.
  virtual ClassKey class_key() const = 0;
  /// Likewise for the number of keypoints; null if the family has none.
  virtual const char* keypoint_key() const { return nullptr; }
  virtual std::optional<DetectionLimit> detection_limit(const Config& /*config*/) const {
    return std::nullopt;
  }
  /// Those that the data's objects are compared with.
  virtual std::optional<AnchorKeys> anchors(const Config& /*config*/) const { return std::nullopt; }
  /// The stride of the only feature map that it reads, if it has no anchors to find what is
  /// smaller.
  virtual std::optional<int> single_stride(const Config& /*config*/) const { return std::nullopt; }

  // Its training.

  /// SGD's, for a batch of 16 images, in the recipe that the family's authors published.
  virtual std::optional<double> published_learning_rate() const { return std::nullopt; }
  /// Whether the fine-tuning benchmark has shown that a CPU's bfloat16 instructions save time and
  /// lose no AP.
  virtual bool prefers_bfloat16_on_cpu() const { return false; }
  /// Settings that are allowed but seldom meant. Each warning names the key and what to set it to.
  virtual std::vector<std::string> training_warnings(const Config& /*config*/,
                                                     int /*ranks*/) const {
    return {};
  }
  /// Throws InputError if it cannot be trained on micro-batches of that size.
  virtual void check_micro_batches(const Config& /*config*/, int /*ranks*/,
                                   int /*micro_batches*/) const {}

  // Its weights, under Goshawk's names. Goshawk's own checkpoints need none of these, since the
  // tensors' Tags and the saved config say enough.

  /// The number of labels, if these are the tensors of a whole model of this family.
  virtual std::optional<int> labels_in(const NamedTensors& /*tensors*/) const {
    return std::nullopt;
  }
  virtual std::optional<int> keypoints_in(const NamedTensors& /*tensors*/) const {
    return std::nullopt;
  }
  /// Whether the first class of a model with so many labels is the label 0 of its framework.
  virtual bool has_label_zero(const Config& /*config*/, int /*labels*/) const { return false; }
  /// Throws InputError if the tensors, from `file`, are of this family and the config is not, or
  /// the other way round. It is called for every family.
  virtual void check_weights(const Config& /*config*/, const NamedTensors& /*tensors*/,
                             const std::filesystem::path& /*file*/) const {}

  /// Fits the tensors that training starts from to the config, in whatever but their classes may
  /// differ.
  virtual void fit_weights(NamedTensors& /*tensors*/, const Config& /*config*/) const {}

  // Its weights in other frameworks.

  /// Nothing unless the tensors are another framework's model of this family. The families are
  /// asked in the order of the table. Throws InputError for a model that Goshawk cannot run.
  virtual std::optional<ImportedWeights> import_weights(
      const NamedTensors& /*tensors*/, const std::filesystem::path& /*file*/) const {
    return std::nullopt;
  }
  /// Nothing if no Python framework has this family. Throws InputError if the one that is asked for
  /// cannot build the model, or would give other results.
  virtual std::optional<ExportedWeights> export_weights(const ExportRequest& /*request*/,
                                                        const Config& /*config*/) const {
    return std::nullopt;
  }
  /// Whether the code that the config was written for saves the number of its last step, counted
  /// from 0, and not the number of steps. It is called for every family.
  virtual bool counts_iterations_from_zero(const Config& /*config*/) const { return false; }
};

}  // namespace goshawk
