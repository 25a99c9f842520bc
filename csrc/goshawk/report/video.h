#pragma once

#include <filesystem>
#include <opencv2/videoio.hpp>

// Only a program that uses these loads FFmpeg.

namespace goshawk {

bool has_video_extension(const std::filesystem::path& path);

class VideoReader {
 public:
  /// Throws InputError if the file is no video.
  explicit VideoReader(const std::filesystem::path& file);

  /// The next frame, upright, in 8-bit BGR; empty at the end.
  cv::Mat next();

  double frames_per_second() const;
  /// As the file states it, which is only roughly; 0 if it does not.
  double frames() const;

 private:
  cv::VideoCapture capture_;
};

/// An MP4 file, which appears under its name at `commit`.
class VideoWriter {
 public:
  VideoWriter(std::filesystem::path file, double frames_per_second);
  VideoWriter(const VideoWriter&) = delete;
  VideoWriter& operator=(const VideoWriter&) = delete;
  ~VideoWriter();

  /// The first frame sets the size.
  void add(const cv::Mat& frame);
  void commit();

 private:
  void open(cv::Size size);

  std::filesystem::path file_;
  std::filesystem::path draft_;
  double rate_;
  cv::Size size_;
  cv::VideoWriter writer_;
};

}  // namespace goshawk
