#include "goshawk/report/video/video.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/log.h"

namespace goshawk {

bool has_video_extension(const fs::path& path) {
  return std::ranges::any_of(
      std::array{".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".mts",
                 ".m2ts", ".flv", ".3gp", ".asf", ".vob", ".h264", ".hevc"},
      [&](const char* extension) { return has_extension(path, extension); });
}

VideoReader::VideoReader(const fs::path& file)
    : file_(file), decoder_(open_video_decoder(fs::absolute(file))) {
  if (decoder_ == nullptr)
    throw DataError("{} cannot be decoded: it is damaged, or no video that FFmpeg reads",
                    file.string());
}

cv::Mat VideoReader::next() {
  cv::Mat frame = decoder_->next();
  if (!frame.empty()) {
    ++decoded_;
  } else if (decoded_ == 0) {
    throw DataError("{} cannot be decoded: it has no whole frame", file_.string());
  } else if (static_cast<double>(decoded_ + 2) < 0.9 * frames()) {
    log::warn("{} states {} frames, but only {} could be decoded.", file_.string(), frames(),
              decoded_);
  }
  return frame;
}

double VideoReader::frames_per_second() const {
  constexpr double kUsual = 25;
  const double stated = decoder_->stated().frames_per_second;
  return stated > 0 && stated <= 1000 ? stated : kUsual;
}

double VideoReader::frames() const {
  return std::max(decoder_->stated().frames, 0.0);
}

void VideoWriter::open(cv::Size size) {
  size_ = {std::max(size.width & ~1, 2), std::max(size.height & ~1, 2)};  // as the codecs need
  // Browsers play the first two. Not every FFmpeg writes H.264, and OpenCV's from pip does not.
  for (const char* codec : {"avc1", "vp09", "mp4v"}) {
    encoder_ = open_video_encoder(file_, codec, frames_per_second_, size_);
    if (encoder_ != nullptr) return;
  }
  fail();
}

void VideoWriter::add(const cv::Mat& frame) {
  if (encoder_ == nullptr) open(frame.size());
  cv::Mat sized;
  cv::resize(frame, sized, size_, 0, 0, cv::INTER_NEAREST);
  encoder_->add(sized);
}

void VideoWriter::close() {
  encoder_.reset();
  // OpenCV reports no failure to write, but an MP4 file that was cut short does not open.
  if (open_video_decoder(file_) == nullptr) fail();
}

void VideoWriter::fail() const {
  throw std::system_error(std::make_error_code(std::errc::io_error),
                          "cannot write " + file_.string());
}

}  // namespace goshawk
