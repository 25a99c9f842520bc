#include "goshawk/annotations/formats/labelme_reader.h"

#include <algorithm>
#include <cmath>

#include "goshawk/annotations/discovery/cache.h"
#include "goshawk/annotations/discovery/file_kinds.h"
#include "goshawk/annotations/discovery/file_names.h"
#include "goshawk/annotations/discovery/folder_walk.h"
#include "goshawk/annotations/formats/dataset_builder.h"
#include "goshawk/annotations/formats/json_document.h"
#include "goshawk/base/activity.h"
#include "goshawk/base/digest.h"
#include "goshawk/base/error.h"
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

constexpr Fault kNotLabelled{
    "image_without_labels",
    "an image has no JSON file, and is left out; save it in LabelMe with no shapes to use it as background"};
constexpr Fault kOtherJson{"other_json", "a JSON file is not LabelMe's, and is not read"};

/// A PNG of the pixels from the first point on.
Rle read_mask(const JsonNode& node, const std::vector<double>& corners, const Image& image,
              PngDecoder decode_png) {
  const std::string png = decode_base64(node["mask"].text());
  const RowMask patch = decode_png == nullptr ? RowMask() : decode_png(png);
  const auto pixel = [](double value) { return std::llrint(std::clamp(value, -1e9, 1e9)); };
  return place_patch(patch, pixel(corners[0]), pixel(corners[1]), image.height, image.width);
}

Shape read_shape(const JsonNode& node, const Image& image, PngDecoder decode_png) {
  Shape shape{.label = node["label"].text(), .group = node["group_id"].text()};
  const std::string type =
      node["shape_type"] ? lower_case(normal_name(node["shape_type"].text())) : "polygon";
  const std::vector<double> points = node["points"].points();
  const auto require_points = [&](size_t count) {
    if (points.size() < 2 * count)
      throw InputError("a {} needs {} points, and this has {}", type, count, points.size() / 2);
  };
  // These two labels are from LabelMe's own examples.
  shape.ignored = shape.label == "__ignore__";
  if (shape.label == "_background_") {
    shape.unused = "background";
  } else if (type == "polygon") {
    shape.set_polygon(points);
  } else if (type == "rectangle" || type == "oriented_rectangle" || type == "rotation") {
    require_points(2);  // X-AnyLabeling writes all four, and "rotation"
    shape.set_box_around(points);
    shape.rotated = type != "rectangle";
  } else if (type == "circle") {
    require_points(2);
    const double radius = std::hypot(points[2] - points[0], points[3] - points[1]);
    shape.set_ellipse(points[0], points[1], radius, radius, 0);
  } else if (type == "mask") {
    require_points(2);
    shape.set_mask(read_mask(node, points, image, decode_png));
  } else if (type == "point") {
    require_points(1);
    shape.keypoints = {{.name = shape.label, .x = points[0], .y = points[1]}};
  } else {
    shape.unused = type.empty() ? "no type" : type;
  }
  return shape;
}

/// LabelMe shows this copy, whatever the path says.
fs::path embedded_image(const std::string& base64, const fs::path& label_file) {
  const std::string bytes = decode_base64(base64);
  const fs::path folder = make_cache_folder(fs::path("images") / Digest().add(bytes).hex());
  const fs::path file = folder / label_file.filename().replace_extension(
                                     bytes.starts_with("\x89PNG") ? ".png" : ".jpg");
  std::error_code absent;
  if (fs::file_size(file, absent) != bytes.size()) write_atomically(file, bytes);
  return file;
}

class Reader {
 public:
  Reader(const DatasetSource& source, PngDecoder decode_png)
      : source_(&source), decode_png_(decode_png), builder_(source, ExifFrame::kUpright) {}

  Dataset run() {
    const bool whole_folder = is_folder(source_->file);
    const FolderWalk walk = walk_folder(source_->parts.front(), whole_folder ? kMaxFolderDepth : 0);
    add_images(walk);
    if (!whole_folder) {
      read_file(source_->file);
      return builder_.finish();
    }
    walk.account_for_skipped(builder_.problems());
    for (const fs::path& file : walk.files) {
      if (has_extension(file, ".json")) read_if_own(file);
    }
    for (const auto& entry : images_by_stem_) {
      if (!used_.contains(entry.first) && !used_.contains(entry.first.filename()))
        builder_.problems().add(kNotLabelled, [&] { return entry.second.string(); });
    }
    return builder_.finish();
  }

 private:
  static fs::path stem_key(const fs::path& file) {
    return file.parent_path().lexically_normal() / normal_name(file.stem().native());
  }

  void add_images(const FolderWalk& walk) {
    for (const fs::path& image : walk.images()) {
      images_by_stem_.emplace(stem_key(image), image);
      image_folders_.insert(stem_key(image).parent_path());
    }
  }

  /// A file that is named as an image is read in any case, so that damage is not passed over.
  void read_if_own(const fs::path& file) {
    if (json_format_of(file) == Format::kLabelMe || images_by_stem_.contains(stem_key(file)) ||
        !is_file(file) || fs::file_size(file) == 0) {
      read_file(file);
    } else {
      builder_.problems().add(kOtherJson, [&] { return file.string(); });
    }
    note_progress();
  }

  void read_file(const fs::path& file) {
    const JsonDocument document(file);
    const JsonNode root = document.root();
    const std::string id = file.lexically_relative(source_->parts.front()).replace_extension();
    Image image{.id = {.text = id, .quoted = true}, .label_file = file};
    std::vector<Shape> shapes;
    std::string place;
    try {
      if (!root["shapes"].is_list())
        throw InputError("it has no list of \"shapes\".\nSave it from LabelMe, or move it away");
      image.file = image_of(root, file);
      image.width = root["imageWidth"].side();
      image.height = root["imageHeight"].side();
      for (const JsonNode& node : root["shapes"].items()) {
        place = fmt::format(":shapes[{}]", shapes.size());
        shapes.push_back(read_shape(node, image, decode_png_));
        shapes.back().id = {.text = place.substr(1), .quoted = true};
      }
    } catch (const InputError& error) {
      throw InputError("{}{}: {}.", file.string(), place, error.what());
    }
    used_.insert(
        stem_key(is_file(image.file) ? image.file : fs::path(image.file).filename().native()));
    builder_.add_image(std::move(image), std::move(shapes));
  }

  /// "imagePath" goes stale when files are renamed, so an image of the JSON file's own name comes
  /// before one of another. What is not found here is left to `locate_images`.
  std::string image_of(const JsonNode& root, const fs::path& file) {
    std::string stated = root["imagePath"].text();
    std::ranges::replace(stated, '\\', '/');
    auto path = finder_.find(file.parent_path() / stated);
    if (path && !is_file(*path)) path.reset();
    const fs::path folder = stem_key(path.value_or(file.parent_path() / stated)).parent_path();
    if (image_folders_.insert(folder).second) add_images(walk_folder(folder, 0));
    if (path && stem_key(path->filename()) == stem_key(file.filename())) return *path;
    const auto [first, end] = images_by_stem_.equal_range(
        stem_key(images_by_stem_.contains(stem_key(file)) ? file : folder / file.filename()));
    const auto alike = std::find_if(first, end, [&](const auto& entry) {
      return entry.second.extension() == fs::path(stated).extension();
    });
    if (first != end) return (alike != end ? alike : first)->second;
    if (const std::string data = root["imageData"].text(); !data.empty())
      return embedded_image(data, file);
    if (path) return *path;
    return stated.empty() ? file.stem().string() : stated;
  }

  const DatasetSource* source_;
  PngDecoder decode_png_;
  DatasetBuilder builder_;
  FileFinder finder_;
  std::multimap<fs::path, fs::path> images_by_stem_;
  std::set<fs::path> image_folders_;
  std::set<fs::path> used_;  // keys of those; only the stem, where the folder is not known yet
};

}  // namespace

Dataset read_labelme(const DatasetSource& source, PngDecoder decode_png) {
  return Reader(source, decode_png).run();
}

}  // namespace goshawk
