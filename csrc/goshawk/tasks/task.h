#pragma once

#include "goshawk/annotations/class_table.h"
#include "goshawk/annotations/discovery/layouts.h"
#include "goshawk/annotations/predictions.h"
#include "goshawk/config/config.h"
#include "goshawk/data/loading/training_batches.h"
#include "goshawk/data/transforms/test_transforms.h"
#include "goshawk/report/html.h"
#include "goshawk/report/records.h"
#include "goshawk/structures/model_output.h"

namespace goshawk {

/// What the network saw: `window` of an `image`, resized to `input`.
struct ImageMetadata {
  cv::Size image;
  cv::Rect window;
  cv::Size input;
  Conventions conventions{};
};

/// What a model's labels stand for in a data set.
struct OutputCategories {
  std::vector<std::optional<int>> by_label;  // index into `categories`; nothing to leave it out
  std::span<const Category> categories;
};

/// A model's predictions on a data set, sorted.
struct DatasetPredictions {
  const Dataset& dataset;
  const Predictions& predictions;
  std::span<const int> images;  // those that could be decoded, ascending
};

/// The classes of a public data set, for weights that do not name theirs.
struct PublicClasses {
  std::string description;  // goes on from "they are ..."
  std::vector<Category> classes;
  bool match_by_name = false;  // a test set that shares names with them is scored against them
};

/// What a model is for: its labels, transforms, predictions, scores and part of the report.
/// table.cpp lists the tasks. One is made from a config, and keeps what it needs of that.
class Task {
 public:
  virtual ~Task() = default;

  // Its labels.

  virtual Labels labels() const = 0;
  /// The classes that its predictions have whatever the data's are. Most tasks have none, and learn
  /// the data's.
  virtual std::span<const Category> own_classes() const { return {}; }
  bool learns_classes() const { return own_classes().empty(); }
  /// Those that the config names, without any data.
  virtual std::vector<Category> stated_classes() const { return {}; }
  /// Those that a model with so many labels and keypoints is likely to have.
  virtual PublicClasses public_classes(int /*labels*/, std::optional<int> /*keypoints*/) const {
    return {};
  }

  /// Checks the labels of a data set whose images have been scanned. Counts repairs among its
  /// problems, and throws InputError for whatever is in doubt.
  virtual void check_labels(Dataset& /*dataset*/) const {}
  /// Throws InputError if a model with these classes cannot learn or be scored on the labels.
  virtual void require_fit(const Dataset& /*dataset*/, const ClassTable& /*classes*/) const {}
  virtual std::vector<std::string> warnings(const Dataset& dataset, Purpose purpose) const = 0;
  /// Changes options that the config leaves to the training data. Returns whether the data must
  /// then be read again.
  virtual bool adapt_to_data(std::span<const Dataset> /*training*/,
                             DatasetOptions& /*options*/) const {
    return false;
  }
  /// Changes those that it leaves to the config that the weights were `trained_with`.
  virtual void adapt_to_weights(const std::string& /*trained_with*/,
                                DatasetOptions& /*options*/) const {}
  /// The image, fitted into `room`, with its labels.
  virtual cv::Mat draw_labels(const cv::Mat& pixels, const Image& image,
                              std::span<const Category> categories, cv::Size room) const = 0;

  // Its transforms.

  /// What images are padded to a multiple of, for a model that needs `of_model`.
  virtual int size_divisibility(int of_model) const = 0;
  virtual TrainingPipeline training_pipeline() const = 0;
  virtual TestTransforms test_transforms(int size_divisibility) const = 0;

  // Its predictions and scores.

  /// What the labels of a model that was made for `classes` stand for in a data set.
  virtual OutputCategories output_categories(const ClassTable& classes,
                                             const Dataset& dataset) const {
    return {.by_label = classes.categories_in(dataset), .categories = dataset.categories};
  }
  /// Takes one image of the model's output, on the CPU, back to the image's own pixels.
  virtual Predictions predictions(const ModelOutput& output, int64_t row,
                                  const ImageMetadata& metadata,
                                  const OutputCategories& categories) const = 0;
  /// The first ranks the checkpoints. Each has a file of results.
  virtual std::vector<EvalType> eval_types() const = 0;
  /// Gives `record` its scores, and all else that the report shows.
  virtual void score(const DatasetPredictions& found, ValidationRecord& record) const = 0;
  virtual Html report_section(const ValidationRecord& record) const = 0;

  // Its part of predict_net.

  /// Throws InputError if an image cannot be predicted in tiles.
  virtual void require_tiles_allowed() const {}
  /// Draws the picture for label_maps/ of an image of that size. It is empty if there are none.
  using LabelImage =
      std::function<cv::Mat(cv::Size, const Predictions&, std::span<const Category>)>;
  virtual LabelImage label_image() const { return {}; }
  /// A sentence on a run that found so many `objects`.
  virtual std::string prediction_summary(int64_t pictures, size_t objects) const = 0;
};

}  // namespace goshawk
