#pragma once

#include "goshawk/base/output_folder.h"
#include "goshawk/engine/prediction/image_predictor.h"
#include "goshawk/engine/prediction/prediction_inputs.h"
#include "goshawk/report/prelabels/prediction_tables.h"

namespace goshawk {

constexpr std::array<std::string_view, 4> kPredictionFormats = {"coco", "yolo", "label-studio",
                                                                "csv"};

/// The predictions for other tools: labels to correct, with copies of their images, and tables.
class PredictionFormats {
 public:
  /// Throws InputError for an unknown format, or if a file of the user's is in the way. Keeps a
  /// pointer to `folder`.
  PredictionFormats(std::span<const std::string> formats, OutputFolder& folder,
                    const ImagePredictor& predictor, std::span<const PredictionInput> inputs);

  void add(const PredictionInput& input, const PredictionsFile::Picture& picture,
           const Predictions& found);

  void write(std::span<const double> pixel_range);

 private:
  bool has_labels() const { return formats_.size() > formats_.count("csv"); }
  /// The labels, with the names of their images' copies.
  Dataset copy_images(std::span<const double> pixel_range) const;

  std::set<std::string> formats_;
  OutputFolder* folder_;
  PredictionTables tables_;
  Dataset labels_;
  std::vector<fs::path> names_;  // for the copy of each of its images
  int64_t without_file_ = 0;     // frames and pages
};

}  // namespace goshawk
