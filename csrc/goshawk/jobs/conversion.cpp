#include "goshawk/jobs/conversion.h"

#include <algorithm>

#include "goshawk/annotations/discovery/folder_walk.h"
#include "goshawk/annotations/discovery/image_paths.h"
#include "goshawk/annotations/formats/coco/coco_writer.h"
#include "goshawk/annotations/formats/conversion_plan.h"
#include "goshawk/annotations/formats/yolo/yolo_writer.h"
#include "goshawk/base/error.h"
#include "goshawk/base/output_folder.h"
#include "goshawk/base/progress.h"
#include "goshawk/data/io/image_copy.h"
#include "goshawk/data/preparation/read_datasets.h"

namespace goshawk {
namespace {

constexpr const char* kAdvice = "Choose another --output.";

constexpr Fault kUnreadable{"lost_image",
                            "an image is unreadable, and is left out with its objects"};
constexpr Fault kSavedAgain{
    "image_saved_again",
    "an image has an EXIF orientation, and is saved again as it was labelled, without the tag"};

fs::path label_name(const Dataset& set, const Image& image) {
  return "labels" / fs::path(set.name) / fs::path(image.file).filename().replace_extension(".txt");
}

class Converter {
 public:
  Converter(std::vector<Dataset> sets, const std::vector<DatasetSource>& sources,
            const ConversionOptions& options)
      : sets_(std::move(sets)), options_(&options), folder_(options.output, "convert", kAdvice) {
    for (const DatasetSource& source : sources) protect(source);
    name_sets(sets_, sources);
    share_categories(sets_);
    for (Dataset& set : sets_) plan_images(set);
  }

  DatasetReport::Conversion run() {
    const bool coco = options_->format == Format::kCoco;
    for (const Dataset& set : sets_) {
      if (coco) result_.files.push_back(set.name + ".json");
      for (const Image& image : set.images) {
        planned_.insert(image.file);
        if (!coco) planned_.insert(label_name(set, image));
      }
    }
    if (!coco) result_.files = {"data.yaml"};
    for (const fs::path& name : planned_) folder_.require_writable(name);
    for (const std::string& name : result_.files) folder_.require_writable(name);
    if (!coco) remove_leftovers();

    copy_images();
    if (coco) {
      write_coco_files();
    } else {
      write_yolo_files();
    }
    for (std::string& name : result_.files) name = folder_.path() / name;
    return std::move(result_);
  }

 private:
  void protect(const DatasetSource& source) {
    folder_.protect(source.file);
    for (const fs::path& part : source.parts) {
      folder_.protect(part);
      if (source.format == Format::kVoc || !is_folder(part) || !lies_in(options_->output, part))
        continue;
      throw InputError("--output {} lies in {}, and would be read as a part of that data set.\n{}",
                       options_->output.string(), part.string(), kAdvice);
    }
  }

  /// Gives each image the name of its copy.
  void plan_images(Dataset& set) {
    std::erase_if(set.images, [&](const Image& image) {
      if (image.unreadable) result_.losses.add(kUnreadable, [&] { return image.file; });
      return image.unreadable;
    });
    ImageNames names;
    for (Image& image : set.images) {
      folder_.protect(image.file);
      folder_.protect(image.label_file);
      ImageCopy copy(image, fs::path(image.file).filename());
      copy.name = "images" / fs::path(set.name) / names.take(copy.name);
      copies_.push_back(std::move(copy));
      image.file = copies_.back().name;
    }
  }

  /// A YOLO split is whatever its folders hold, so nothing of an earlier one may stay in them.
  void remove_leftovers() const {
    std::vector<fs::path> leftovers;
    for (const Dataset& set : sets_) {
      for (const char* kind : {"images", "labels"}) {
        for (const fs::path& file : walk_folder(folder_.path() / kind / set.name).files) {
          const fs::path name = file.lexically_relative(folder_.path());
          if (planned_.contains(name)) continue;
          if (folder_.may_write(name)) {
            leftovers.push_back(name);
          } else if (has_image_extension(name)) {
            throw InputError("{} would be read as one of the converted images.\n{}", file.string(),
                             kAdvice);
          }
        }
      }
    }
    for (const fs::path& name : leftovers) folder_.remove(name);
  }

  void copy_images() {
    Progress progress("Copying", "images");
    for (double done = 0; const ImageCopy& copy : copies_) {
      copy.write(folder_, options_->pixel_range);
      if (copy.has_tag) result_.losses.add(kSavedAgain, [&] { return copy.original.file; });
      progress.update(++done, static_cast<double>(copies_.size()));
    }
  }

  void write_coco_files() {
    for (const Dataset& set : sets_) {
      AtomicFile file = folder_.open(set.name + ".json");
      write_coco(set, file, result_.losses);
      folder_.commit(file);
    }
  }

  void write_yolo_files() {
    const YoloWriter writer(sets_, result_.losses);
    for (const Dataset& set : sets_) {
      for (const Image& image : set.images)
        folder_.write(label_name(set, image), writer.labels_of(image));
    }
    folder_.write("data.yaml", writer.data_yaml());
  }

  std::vector<Dataset> sets_;
  const ConversionOptions* options_;
  OutputFolder folder_;
  std::vector<ImageCopy> copies_;
  std::set<fs::path> planned_;  // images and label files
  DatasetReport::Conversion result_;
};

}  // namespace

DatasetReport::Conversion convert_datasets(std::vector<Dataset> sets,
                                           const std::vector<DatasetSource>& sources,
                                           const ConversionOptions& options) {
  if (labels_of(sources.front().format) != Labels::kOfObjects) {
    throw InputError(
        "{} lists label images, which have no objects to write as COCO or YOLO.\nLeave out --convert.",
        sets.front().file.string());
  }
  return Converter(std::move(sets), sources, options).run();
}

}  // namespace goshawk
