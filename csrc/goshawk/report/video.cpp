#include "goshawk/report/video.h"

#include <algorithm>
#include <cstdlib>
#include <opencv2/imgproc.hpp>

#include "goshawk/base/error.h"
#include "goshawk/base/files.h"

namespace goshawk {

bool has_video_extension(const fs::path& path) {
  return std::ranges::any_of(
      std::array{".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".mts",
                 ".m2ts", ".flv", ".3gp", ".asf", ".vob", ".h264", ".hevc"},
      [&](const char* extension) { return has_extension(path, extension); });
}

VideoReader::VideoReader(const fs::path& file) {
  // OpenCV takes FFmpeg's options only from here. A playlist could have it open other files or
  // hosts.
  ::setenv(
      "OPENCV_FFMPEG_CAPTURE_OPTIONS",
      "protocol_whitelist;file|format_whitelist;mov,avi,matroska,mpeg,mpegts,mpegvideo,asf,flv,h264,hevc,m4v",
      /*replace=*/1);
  ::setenv("OPENCV_FFMPEG_LOGLEVEL", "-8", /*replace=*/0);
  if (!capture_.open(fs::absolute(file), cv::CAP_FFMPEG))
    throw InputError("{} cannot be decoded: it is damaged, or no video that FFmpeg reads",
                     file.string());
  capture_.set(cv::CAP_PROP_ORIENTATION_AUTO, 1);
}

cv::Mat VideoReader::next() {
  cv::Mat frame;
  capture_.read(frame);
  return frame;
}

double VideoReader::frames_per_second() const {
  constexpr double kUsual = 25;
  const double stated = capture_.get(cv::CAP_PROP_FPS);
  return stated > 0 && stated <= 1000 ? stated : kUsual;
}

double VideoReader::frames() const {
  return std::max(capture_.get(cv::CAP_PROP_FRAME_COUNT), 0.0);
}

void VideoWriter::open(cv::Size size) {
  size_ = {std::max(size.width & ~1, 2), std::max(size.height & ~1, 2)};  // as the codecs need
  // Browsers play H.264, but not every FFmpeg writes it.
  for (const char* codec : {"avc1", "mp4v"}) {
    if (writer_.open(file_, cv::CAP_FFMPEG,
                     cv::VideoWriter::fourcc(codec[0], codec[1], codec[2], codec[3]),
                     frames_per_second_, size_))
      return;
  }
  fail();
}

void VideoWriter::add(const cv::Mat& frame) {
  if (!writer_.isOpened()) open(frame.size());
  cv::Mat sized;
  cv::resize(frame, sized, size_, 0, 0, cv::INTER_NEAREST);
  writer_.write(sized);
}

void VideoWriter::close() {
  writer_.release();
  // OpenCV reports no failure to write, but an MP4 file that was cut short does not open.
  if (!cv::VideoCapture(file_, cv::CAP_FFMPEG).isOpened()) fail();
}

void VideoWriter::fail() const {
  throw std::system_error(std::make_error_code(std::errc::io_error),
                          "cannot write " + file_.string());
}

}  // namespace goshawk
