#include "goshawk/data/image_scan.h"

#include <algorithm>
#include <thread>

#include "goshawk/base/error.h"
#include "goshawk/base/prefetcher.h"
#include "goshawk/base/progress.h"
#include "goshawk/base/text.h"
#include "goshawk/data/decode.h"
#include "goshawk/data/image_header.h"

namespace goshawk {
namespace {

constexpr int64_t kImagesPerTask = 16;
constexpr int kStandInSide = 1000;  // for an unreadable image of no stated size

constexpr Fault kUnreadable{
    "unreadable_image",
    "an image is unreadable, so training leaves it out and scoring counts its objects as missed"};
constexpr Fault kNoSize{"missing_size",
                        "an image has no stated size, which is taken from the file"};
constexpr Fault kDeep{
    "deep_image",
    "an image has more than 8 bits, and is scaled from the whole range of its type unless INPUT.PIXEL_RANGE is set"};
constexpr Fault kTurned{"exif_applied", "an image is turned as its EXIF tag says"};
constexpr Fault kGuessTurned{
    "exif_in_doubt_applied",
    "an image's size cannot tell whether its EXIF turn was applied in labelling, as with half turns and squares; it is applied, unless DATASETS.EXIF says ignore"};
constexpr Fault kGuessStored{
    "exif_in_doubt_ignored",
    "an image's size cannot tell whether its EXIF turn was applied in labelling, as with half turns and squares; it is ignored, unless DATASETS.EXIF says apply"};

struct Finding {
  ImageHeader header;
  std::string failure;  // why it is unreadable
};

Finding inspect(const std::string& file, const ScanOptions& options) {
  Finding finding{.header = read_image_header(file).value_or(ImageHeader{})};
  ImageHeader& header = finding.header;
  if (header.width > kMaxImagePixels / std::max<int64_t>(header.height, 1)) {
    throw InputError(
        "{} is {}×{}, and the limit is 2^30 pixels.\nCut it into tiles, or scale it down.", file,
        header.width, header.height);
  }
  if (header.complete && !options.decode_all) return finding;
  cv::Mat pixels;
  try {
    pixels = decode_file(file);
  } catch (const InputError& error) {
    finding.failure = error.what();
    return finding;
  }
  header.width = pixels.cols;
  header.height = pixels.rows;
  header.deep = pixels.depth() != CV_8U;
  if (header.deep) to_bgr(pixels, options.deep_range, file);  // refuses values out of range
  return finding;
}

std::vector<Finding> inspect_all(const Dataset& dataset, const ScanOptions& options) {
  const int64_t count = std::ssize(dataset.images);
  const auto inspect_some = [&](int64_t task) {
    std::vector<Finding> some;
    for (int64_t i = task * kImagesPerTask; i < std::min((task + 1) * kImagesPerTask, count); ++i)
      some.push_back(inspect(dataset.images[i].file, options));
    return some;
  };
  Prefetcher<std::vector<Finding>> tasks(
      inspect_some, 0, (count + kImagesPerTask - 1) / kImagesPerTask,
      std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, 16));
  Progress progress("Checking " + dataset.name, "images");
  std::vector<Finding> findings;
  while (const auto some = tasks.next()) {
    findings.insert(findings.end(), some->begin(), some->end());
    progress.update(static_cast<double>(findings.size()), static_cast<double>(count));
  }
  return findings;
}

cv::Size size_of(const ImageHeader& header, bool turned) {
  const cv::Size stored(static_cast<int>(header.width), static_cast<int>(header.height));
  return turned && header.orientation > 4 ? cv::Size(stored.height, stored.width) : stored;
}

/// Whether the stated size shows that the image was labelled turned, or as stored; or nothing.
std::optional<bool> was_turned(const Image& image, const ImageHeader& header) {
  const cv::Size stated(image.width, image.height);
  const bool turned = stated == size_of(header, true);
  return turned == (stated == size_of(header, false)) ? std::nullopt : std::optional(turned);
}

/// What the images that leave no doubt show. Without any, YOLO's tools turn and COCO's do not.
bool is_mostly_turned(const Dataset& dataset, const std::vector<Finding>& findings) {
  int64_t lead = 0;
  for (size_t i = 0; i < findings.size(); ++i) {
    if (const auto turned = was_turned(dataset.images[i], findings[i].header))
      lead += *turned ? 1 : -1;
  }
  return lead == 0 ? dataset.format == Format::kYolo : lead > 0;
}

void settle_frame(Dataset& dataset, Image& image, const ImageHeader& header, Exif exif,
                  bool mostly_turned) {
  const auto note = [&](const Fault& fault) {
    dataset.problems.add(fault, [&] { return image.file; });
  };
  const std::optional<bool> shown = was_turned(image, header);
  const bool turned = exif == Exif::kAuto ? shown.value_or(mostly_turned) : exif == Exif::kApply;
  if (header.orientation != 1 && exif == Exif::kAuto) {
    if (!shown) note(turned ? kGuessTurned : kGuessStored);
    if (shown && turned) note(kTurned);
  }
  image.orientation = turned ? header.orientation : 1;
  const cv::Size size = size_of(header, turned);
  if (image.width == 0 || image.height == 0) {
    if (dataset.format == Format::kCoco || dataset.format == Format::kVoc) note(kNoSize);
    image.width = size.width;
    image.height = size.height;
  }
  if (size == cv::Size(image.width, image.height)) return;
  throw InputError("{} is {}×{}, but {} says that image {} is {}×{}.\n{}", image.file, size.width,
                   size.height, image.label_file.empty() ? dataset.file.string() : image.label_file,
                   image.id.json(), image.width, image.height,
                   shown ? "Its EXIF tag makes the difference: set DATASETS.EXIF to auto."
                         : "Use the images that were labelled, or correct the width and height.");
}

}  // namespace

void scan_images(Dataset& dataset, const ScanOptions& options) {
  const std::vector<Finding> findings = inspect_all(dataset, options);
  const bool mostly_turned = is_mostly_turned(dataset, findings);
  std::vector<std::string> failures;
  for (size_t i = 0; i < findings.size(); ++i) {
    Image& image = dataset.images[i];
    const auto& [header, failure] = findings[i];
    if (failure.empty()) {
      settle_frame(dataset, image, header, options.exif, mostly_turned);
      if (header.deep && options.deep_range.empty())
        dataset.problems.add(kDeep, [&] { return image.file; });
      continue;
    }
    image.unreadable = true;
    if (image.width == 0 || image.height == 0) image.width = image.height = kStandInSide;
    failures.push_back(failure);
    dataset.problems.add(kUnreadable, [&] { return failure; });
  }
  const bool all = failures.size() == findings.size();
  if (failures.empty() || (std::ssize(failures) <= options.max_unreadable && !all)) return;
  throw InputError(
      "{}: {} of its {} images are unreadable. {}.\nReplace them{}.", dataset.file.string(),
      failures.size(), findings.size(), listed(failures, 3),
      all ? "" : fmt::format(", or raise DATASETS.MAX_UNREADABLE from {}", options.max_unreadable));
}

}  // namespace goshawk
