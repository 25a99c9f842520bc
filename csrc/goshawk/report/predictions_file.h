#pragma once

#include <opencv2/core/types.hpp>

#include "goshawk/annotations/results.h"
#include "goshawk/base/files.h"

namespace goshawk {

/// predictions.json, written as it grows; docs/predicting.md has its layout.
class PredictionsFile {
 public:
  /// An image, or a frame of a video.
  struct Picture {
    fs::path file;
    std::optional<int64_t> frame;
    cv::Size size;
  };

  PredictionsFile(const fs::path& path, std::vector<Category> classes)
      : file_(path), classes_(std::move(classes)) {}

  void add(const Picture& picture, std::span<const Result> results);
  void commit();

 private:
  AtomicFile file_;
  std::vector<Category> classes_;
  bool is_empty_ = true;
};

}  // namespace goshawk
