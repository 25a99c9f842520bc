#include "goshawk/data/decode.h"

#include <opencv2/imgcodecs.hpp>

#include "goshawk/base/error.h"
#include "goshawk/base/files.h"

namespace goshawk {
namespace {

cv::Mat decode(std::string& bytes, int flags) {
  try {
    return cv::imdecode(cv::Mat(1, static_cast<int>(bytes.size()), CV_8UC1, bytes.data()), flags);
  } catch (const cv::Exception&) {
    return {};
  }
}

}  // namespace

cv::Mat decode_image(const Image& image) {
  const cv::Size stated(image.width, image.height);
  std::string bytes = read_bytes(image.file);
  cv::Mat stored = decode(bytes, cv::IMREAD_COLOR | cv::IMREAD_IGNORE_ORIENTATION);
  if (stored.empty()) {
    throw InputError(
        "{} cannot be decoded as an image.\nReplace it, or remove image {} from the annotations.",
        image.file, image.id.json());
  }
  if (stored.size() == stated) return stored;
  if (cv::Mat turned = decode(bytes, cv::IMREAD_COLOR); turned.size() == stated) return turned;
  throw InputError(
      "{} is {}×{}, but the annotations say that image {} is {}×{}.\nUse the images that were labelled, or correct \"width\" and \"height\".",
      image.file, stored.cols, stored.rows, image.id.json(), image.width, image.height);
}

}  // namespace goshawk
