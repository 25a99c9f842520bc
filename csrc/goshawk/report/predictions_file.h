#pragma once

#include <opencv2/core/types.hpp>

#include "goshawk/annotations/results.h"
#include "goshawk/base/files.h"

namespace goshawk {

/// predictions.json; docs/predicting.md has its layout. It is whole JSON after each entry.
class PredictionsFile {
 public:
  /// An image, a page of a TIFF file that has several, or a frame of a video.
  struct Picture {
    fs::path file;
    std::optional<int64_t> page;
    std::optional<int64_t> frame;
    cv::Size size;
  };

  /// `path` is an empty file, which is written in place.
  PredictionsFile(fs::path path, std::vector<Category> classes)
      : path_(std::move(path)), classes_(std::move(classes)) {}

  /// Throws std::system_error if the entry cannot be written, and leaves the file as it was.
  void add(const Picture& picture, std::span<const Result> results);

 private:
  bool write_at_end(std::string_view text) const;

  fs::path path_;
  std::vector<Category> classes_;
  uintmax_t end_ = 0;  // of the last entry
};

}  // namespace goshawk
