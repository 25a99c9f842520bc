#pragma once

#include "goshawk/evaluation/label_mistakes.h"
#include "goshawk/report/html.h"
#include "goshawk/report/prelabels/csv.h"

namespace goshawk {

// What a model says of a data set's labels, and of images that have none.

/// Only so many of a ranking get a picture.
constexpr size_t kPicturesOfRanking = 100;

struct RankedMistake {
  const Dataset* dataset;
  const Image* image;
  LabelMistake mistake;
  cv::Mat picture;
};

/// The place of the mistake in the image's `pixels`, with the label and the detection.
cv::Mat draw_mistake(const cv::Mat& pixels, const RankedMistake& ranked);

Csv mistakes_table(std::span<const RankedMistake> mistakes);
Html mistakes_page(std::span<const RankedMistake> mistakes);

struct RankedImage {
  std::filesystem::path file;
  double value = 0;
  size_t objects = 0;  // that the model finds
  cv::Mat picture;
};

Csv images_table(std::span<const RankedImage> images);
Html images_page(std::span<const RankedImage> images);

}  // namespace goshawk
