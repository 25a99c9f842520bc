#include "goshawk/data/io/image_copy.h"

#include <opencv2/imgcodecs.hpp>
#include "goshawk/data/io/decode.h"
#include "goshawk/data/io/image_header.h"

namespace goshawk {
namespace {

bool is_jpeg(const fs::path& file) {
  return has_extension(file, ".jpg") || has_extension(file, ".jpeg");
}

}  // namespace

ImageCopy::ImageCopy(const Image& image, fs::path wanted_name)
    : original{.file = image.file,
               .width = image.width,
               .height = image.height,
               .orientation = image.orientation},
      name(std::move(wanted_name)),
      has_tag(image.orientation != 1 ||
              read_image_header(image.file).value_or(ImageHeader()).orientation != 1) {
  if (has_tag && !is_jpeg(name)) name.replace_extension(".png");
}

void ImageCopy::write(OutputFolder& folder, std::span<const double> pixel_range) const {
  constexpr int kJpegQuality = 98;
  AtomicFile file = folder.open(name);
  if (has_tag) {
    const cv::Mat pixels = decode_image(original, pixel_range);
    std::vector<uint8_t> bytes;
    const bool done = is_jpeg(name) ? cv::imencode(".jpg", pixels, bytes,
                                                   {cv::IMWRITE_JPEG_QUALITY, kJpegQuality})
                                    : cv::imencode(".png", pixels, bytes);
    if (!done) throw std::runtime_error("cannot encode " + name.string());
    file.write(std::string(bytes.begin(), bytes.end()));
  } else {
    read_blocks(original.file, kAnySize,
                [&](std::string_view block, size_t) { file.write(block); });
  }
  folder.commit(file);
}

}  // namespace goshawk
