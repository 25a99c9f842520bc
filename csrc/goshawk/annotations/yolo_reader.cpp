#include "goshawk/annotations/yolo_reader.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "goshawk/annotations/image_paths.h"
#include "goshawk/annotations/yolo_layout.h"
#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

constexpr double kLargestFraction =
    2;  // boxes may pass the border, but beyond this they are pixels
constexpr Fault kOrphan{"label_without_image", "a label file has no image, and is not read"};

constexpr Fault kNoLabels{"folder_without_labels",
                          "no image of a folder has a label file, so all are background"};

std::vector<double> numbers_of(std::string_view line) {
  constexpr std::string_view kSpace = " \t";
  std::vector<double> numbers;
  for (; !line.empty(); line = trimmed(line)) {
    const std::string_view word = line.substr(0, line.find_first_of(kSpace));
    const auto number = parse_real(word);
    if (!number)
      throw InputError("expected a number, but found \"{}\".\nA line is: class x y width height",
                       excerpt(word));
    if (numbers.size() > 2 * kMaxPolygonPoints)
      throw InputError("an object may have {} points, and this one has more", kMaxPolygonPoints);
    numbers.push_back(*number);
    line.remove_prefix(word.size());
  }
  return numbers;
}

/// Without a visibility, a joint at (0, 0) or before it is not labelled.
std::vector<double> with_visibility(std::span<const double> numbers, int values_of_joint) {
  std::vector<double> keypoints;
  for (const double number : numbers) {
    keypoints.push_back(number);
    if (values_of_joint == 2 && keypoints.size() % 3 == 2)
      keypoints.push_back(number > 0 || keypoints[keypoints.size() - 2] > 0 ? 2 : 0);
  }
  return keypoints;
}

Object read_object(std::string_view line, const YoloClasses& classes) {
  std::vector<double> numbers = numbers_of(line);
  const double index = numbers.front();
  if (index < 0 || index >= static_cast<double>(classes.names.size()) ||
      index != std::floor(index)) {
    throw InputError(
        "the class is {}, but there are {} names ({}).\nClasses count from 0: correct the line, or add the name",
        index, classes.names.size(), listed(classes.names));
  }
  numbers.erase(numbers.begin());
  Object object{.category = static_cast<int>(index)};
  if (classes.keypoints && numbers.size() > 4) {
    object.keypoints = with_visibility(std::span(numbers).subspan(4), classes.values_of_joint);
    numbers.resize(4);
  }
  if (numbers.size() < 4 || numbers.size() % 2 != 0) {
    throw InputError(
        "the class is followed by {} numbers.\nA box has x, y, width and height, and a polygon an x and a y for each point. Remove any confidence or track id",
        numbers.size());
  }
  for (const double number : numbers) {
    if (std::abs(number) <= kLargestFraction) continue;
    throw InputError(
        "{} looks like pixels, but YOLO's coordinates are fractions from 0 to 1.\nDivide them by the image's width and height",
        number);
  }
  if (numbers.size() == 4) {
    object.box = {.x = numbers[0] - numbers[2] / 2,
                  .y = numbers[1] - numbers[3] / 2,
                  .width = numbers[2],
                  .height = numbers[3]};
  } else {
    object.box = bounds_of(object.segmentation.emplace<Polygons>(Polygons{std::move(numbers)}));
  }
  return object;
}

void read_labels(Image& image, const YoloClasses& classes) {
  for (int64_t number = 0; const std::string& line : read_lines(image.label_file, 64 * kMebibyte)) {
    ++number;
    if (line.empty() || line.starts_with('#')) continue;
    try {
      image.objects.push_back(read_object(line, classes));
    } catch (const InputError& error) {
      throw InputError("{}:{}: {}.", image.label_file, number, error.what());
    }
    image.objects.back().id.text = fmt::to_string(number);
  }
}

/// The path with its last folder named "images" changed to "labels", or empty if it has none.
fs::path in_labels_folder(std::string path) {
  constexpr std::string_view kImages = "/images/";
  const size_t at = lower_case(path).rfind(kImages);
  if (at == std::string::npos) return {};
  const fs::path capital = std::string(path).replace(at, kImages.size(), "/Labels/");
  return is_folder(capital.parent_path()) ? capital
                                          : fs::path(path.replace(at, kImages.size(), "/labels/"));
}

std::string label_file_of(const fs::path& image) {
  const fs::path beside = fs::path(image).replace_extension(".txt");
  for (const fs::path& file : {in_labels_folder(beside), beside}) {
    if (is_present(file)) return file;
  }
  return {};
}

void add_listed_images(const fs::path& list, const fs::path& root, std::set<fs::path>& images) {
  for (int64_t number = 0; const std::string& line : read_lines(list, kMaxListBytes)) {
    ++number;
    if (line.empty()) continue;
    const auto image = find_by_tail(line, {list.parent_path(), root}, is_file);
    if (!image) {
      throw InputError(
          "{}:{}: the image {} cannot be found under {}.\nExport the images with the labels, or correct the path.",
          list.string(), number, excerpt(line), root.string());
    }
    images.insert(*image);
  }
}

void note_orphans(const fs::path& folder, Dataset& dataset) {
  std::set<std::string_view> used;
  for (const Image& image : dataset.images) used.insert(image.label_file);
  for (const fs::path& file : files_in(in_labels_folder(folder / ""), ".txt")) {
    if (!used.contains(file.native()) && file.filename() != "classes.txt")
      dataset.problems.add(kOrphan, [&] { return file.string(); });
  }
}

/// labelImg leaves its own list of names among the labels.
void require_same_indices(const fs::path& list, const YoloClasses& classes, const fs::path& file) {
  if (!is_file(list)) return;
  const YoloClasses own = read_yolo_classes(list);
  for (int64_t index = 0; const std::string& name : own.names) {
    const int64_t other = std::ranges::find(classes.names, name) - classes.names.begin();
    if (other < std::ssize(classes.names) &&
        (index >= std::ssize(classes.names) || classes.names[index] != name)) {
      throw InputError(
          "\"{}\" is class {} in {}, but class {} in {}.\nKeep the list that the labels were made with.",
          excerpt(name), index, list.string(), other, file.string());
    }
    ++index;
  }
}

void check_folders(Dataset& dataset, const YoloClasses& classes, const fs::path& file) {
  std::map<fs::path, fs::path> label_folders;  // by image folder; empty if it has no labels
  for (const Image& image : dataset.images) {
    fs::path& labels = label_folders[fs::path(image.file).parent_path()];
    if (!image.label_file.empty()) labels = fs::path(image.label_file).parent_path();
  }
  for (const auto& [images, labels] : label_folders) {
    if (!labels.empty()) {
      require_same_indices(labels / "classes.txt", classes, file);
      continue;
    }
    const fs::path usual = in_labels_folder(images / "");
    const std::string place = usual.empty() ? images : usual;
    dataset.problems.add(kNoLabels, [&] { return "looked in " + place; });
  }
}

}  // namespace

Dataset read_yolo(const DatasetSource& source) {
  const YoloClasses classes = read_yolo_classes(source.file);
  Dataset dataset{.name = source.name, .file = source.parts.front(), .format = Format::kYolo};
  for (const std::string& name : classes.names)
    dataset.categories.push_back({.id = {fmt::to_string(dataset.categories.size())},
                                  .name = name,
                                  .skeleton = classes.skeleton});

  std::set<fs::path> files;
  for (const fs::path& part : source.parts) {
    if (is_folder(part)) {
      for (const fs::path& file : images_under(part)) files.insert(file);
    } else if (is_present(part)) {
      add_listed_images(part, yolo_root(source.file), files);
    } else {
      throw InputError(
          "{} gives {} for its split \"{}\", and that is not there.\nCorrect the path, which is taken from that file's folder.",
          source.file.string(), part.string(), source.split);
    }
  }
  std::map<fs::path, int> uses;
  for (const fs::path& file : files) ++uses[file.stem()];
  for (const fs::path& file : files) {
    const fs::path id =
        uses[file.stem()] == 1 ? file.stem() : file.lexically_relative(yolo_root(source.file));
    Image& image = dataset.images.emplace_back(
        Image{.id = {.text = id, .quoted = true}, .file = file, .label_file = label_file_of(file)});
    if (!image.label_file.empty()) read_labels(image, classes);
  }
  for (const fs::path& part : source.parts) note_orphans(part, dataset);
  check_folders(dataset, classes, source.file);
  return dataset;
}

void scale_to_pixels(Dataset& dataset) {
  for (Image& image : dataset.images) {
    // Exporters write six decimals, so a box of whole pixels comes back within 1e-6 of a side.
    const auto scaled = [](double fraction, int side) {
      const double pixels = fraction * side;
      const auto whole = static_cast<double>(std::lround(pixels));
      return std::abs(pixels - whole) <= 1e-6 * side ? whole : pixels;
    };
    for (Object& object : image.objects) {
      Rect& box = object.box;
      box = {.x = scaled(box.x, image.width),
             .y = scaled(box.y, image.height),
             .width = scaled(box.width, image.width),
             .height = scaled(box.height, image.height)};
      for (size_t i = 0; i + 1 < object.keypoints.size(); i += 3) {
        object.keypoints[i] *= image.width;
        object.keypoints[i + 1] *= image.height;
      }
      auto* polygons = std::get_if<Polygons>(&object.segmentation);
      if (polygons == nullptr) continue;
      for (size_t i = 0; double& coordinate : polygons->front())
        coordinate = scaled(coordinate, i++ % 2 == 0 ? image.width : image.height);
      try {
        require_drawable(*polygons, image.width);
      } catch (const InputError& error) {
        throw InputError("{}: {}.", cite(object, image), error.what());
      }
    }
  }
}

}  // namespace goshawk
