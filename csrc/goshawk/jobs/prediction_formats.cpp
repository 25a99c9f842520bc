#include "goshawk/jobs/prediction_formats.h"

#include "goshawk/annotations/formats/coco/coco_writer.h"
#include "goshawk/base/error.h"
#include "goshawk/base/log.h"
#include "goshawk/base/text.h"
#include "goshawk/data/io/image_copy.h"
#include "goshawk/data/io/image_header.h"
#include "goshawk/jobs/conversion.h"
#include "goshawk/report/prelabels/label_studio.h"
#include "goshawk/report/prelabels/prelabels.h"

namespace goshawk {
namespace {

constexpr const char* kAdvice = "Choose another --output.";

std::vector<const char*> files_of(const std::string& format) {
  if (format == "coco") return {"coco.json"};
  if (format == "label-studio") return {"label_studio.json", "label_studio.xml"};
  if (format == "csv") return {"detections.csv", "counts.csv"};
  if (format == "yolo") return {};
  throw InputError("there is no format \"{}\".\nChoose from {}.", excerpt(format),
                   fmt::join(kPredictionFormats, ", "));
}

PredictionTables::Columns columns_for(const Task& task, std::span<const PredictionInput> inputs) {
  const std::vector<EvalType> types = task.eval_types();
  return {.page = std::ranges::any_of(
              inputs, [](const PredictionInput& one) { return one.page.has_value(); }),
          .frame = std::ranges::any_of(inputs, &PredictionInput::is_video),
          .area = std::ranges::count(types, EvalType::kMasks) +
                      std::ranges::count(types, EvalType::kSemantic) >
                  0};
}

}  // namespace

PredictionFormats::PredictionFormats(std::span<const std::string> formats, OutputFolder& folder,
                                     const ImagePredictor& predictor,
                                     std::span<const PredictionInput> inputs)
    : formats_(formats.begin(), formats.end()),
      folder_(&folder),
      tables_(predictor.classes(), columns_for(predictor.task(), inputs)),
      labels_{.name = "train", .format = Format::kYolo, .categories = predictor.classes()} {
  for (const std::string& format : formats_) {
    for (const char* name : files_of(format)) folder.require_writable(name);
  }
  if (formats_.contains("yolo"))
    OutputFolder(folder.path() / kYoloFolder, "convert", kAdvice).require_writable("data.yaml");
  // Other tools take a category of id 0 for none.
  const bool has_keypoints =
      std::ranges::count(predictor.task().eval_types(), EvalType::kKeypoints) > 0;
  for (int id = 1; Category& category : labels_.categories) {
    category.id = {.text = std::to_string(id++)};
    if (!has_keypoints) category.skeleton = {};
  }
}

void PredictionFormats::add(const PredictionInput& input, const PredictionsFile::Picture& picture,
                            const Predictions& found) {
  if (formats_.empty()) return;
  const std::vector<Result> results = Predictions(found).as_results();
  if (formats_.contains("csv")) tables_.add(picture, results);
  if (!has_labels()) return;
  if (picture.frame || picture.page) {
    ++without_file_;
    return;
  }
  Image& image = labels_.images.emplace_back(
      Image{.file = input.file,
            .width = picture.size.width,
            .height = picture.size.height,
            .orientation = read_image_header(input.file).value_or(ImageHeader()).orientation});
  for (const Result& result : results) {
    if (std::optional<Object> object = as_label(result, image))
      image.objects.push_back(std::move(*object));
  }
  names_.push_back(input.overlay.lexically_relative(*input.overlay.begin())
                       .replace_extension(input.file.extension()));
}

Dataset PredictionFormats::copy_images(std::span<const double> pixel_range) const {
  OutputFolder images(folder_->path() / kCopiesFolder, "convert", kAdvice);
  for (const Image& image : labels_.images) images.protect(image.file);
  Dataset copied = labels_;
  for (size_t i = 0; Image& image : copied.images) {
    const fs::path& name = names_[i++];
    if (std::error_code absent; fs::equivalent(image.file, images.path() / name, absent)) {
      image.file = name;
      continue;
    }
    ImageCopy copy(image, name);
    copy.name = images.writable_name(copy.name);
    copy.write(images, pixel_range);
    image.file = copy.name;
  }
  return copied;
}

void PredictionFormats::write(std::span<const double> pixel_range) {
  if (formats_.contains("csv")) {
    folder_->write("detections.csv", tables_.detections().bytes());
    folder_->write("counts.csv", tables_.counts().bytes());
  }
  if (without_file_ > 0)
    log::warn(
        "{} frames of videos or pages of TIFF files are no image files, so they get no labels to correct.",
        without_file_);
  if (labels_.images.empty()) return;
  if (formats_.contains("coco") || formats_.contains("label-studio")) {
    const Dataset copied = copy_images(pixel_range);
    if (formats_.contains("coco")) {
      AtomicFile file = folder_->open("coco.json");
      Problems losses;
      write_coco(copied, file, losses);
      folder_->commit(file);
    }
    if (formats_.contains("label-studio")) {
      folder_->write("label_studio.json", label_studio_tasks(copied, kCopiesFolder));
      folder_->write("label_studio.xml", label_studio_interface(copied));
    }
  }
  if (formats_.contains("yolo"))
    convert_datasets({labels_}, {{.name = "train", .split = "train"}},
                     {.format = Format::kYolo,
                      .output = folder_->path() / kYoloFolder,
                      .pixel_range = {pixel_range.begin(), pixel_range.end()}});
}

}  // namespace goshawk
