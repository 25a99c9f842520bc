#include "goshawk/annotations/yolo_layout.h"

#include <algorithm>
#include <map>

#include "goshawk/annotations/image_paths.h"
#include "goshawk/annotations/layouts.h"
#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/text.h"
#include "goshawk/base/yaml.h"

namespace goshawk {
namespace {

bool is_yaml(const fs::path& file) {
  return has_extension(file, ".yaml") || has_extension(file, ".yml");
}

YAML::Node read_data_yaml(const fs::path& file) {
  const std::vector<YAML::Node> documents = read_yaml(file);
  if (documents.empty() || !documents.front()["names"]) {
    throw InputError(
        "{} has no \"names\".\nA YOLO data.yaml lists the classes there, and the images under \"train\" and \"val\".",
        file.string());
  }
  return documents.front();
}

std::vector<std::string> names_in(const YAML::Node& root, const fs::path& file) {
  const YAML::Node list = root["names"];
  const auto refuse = [&](const YAML::Node& node) {
    return InputError("{}: \"names\" must list the classes, or map each index from 0 to one name.",
                      cite(file, node.Mark()));
  };
  std::vector<std::string> names(list.size());
  for (int64_t position = 0; const auto& entry : list) {
    const YAML::Node name = list.IsMap() ? entry.second : static_cast<const YAML::Node&>(entry);
    const int64_t index =
        list.IsMap() ? parse_integer(entry.first.Scalar()).value_or(-1) : position++;
    if (index < 0 || index >= std::ssize(names) || !names[index].empty()) throw refuse(name);
    names[index] = name.IsNull() ? "null" : name.Scalar();
    if (names[index].empty()) throw refuse(name);
  }
  if (const YAML::Node count = root["nc"];
      count && parse_integer(count.Scalar()) != std::ssize(names)) {
    throw InputError(
        "{}: \"nc\" is {}, but there are {} names.\nCorrect the names, or remove \"nc\".",
        cite(file, count.Mark()), excerpt(count.Scalar()), names.size());
  }
  return names;
}

/// None if it is no list, and -1 for an entry that is no whole number.
std::vector<int64_t> integers_in(const YAML::Node& list) {
  std::vector<int64_t> numbers;
  if (!list || !list.IsSequence()) return numbers;
  for (const YAML::Node& entry : list)
    numbers.push_back(parse_integer(entry.Scalar()).value_or(-1));
  return numbers;
}

void read_pose(const YAML::Node& root, YoloClasses& classes) {
  const std::vector<int64_t> shape = integers_in(root["kpt_shape"]);
  if (shape.size() != 2 || shape[0] < 1 || shape[0] > kMaxJoints) return;
  classes.values_of_joint = shape[1] == 2 ? 2 : 3;
  classes.skeleton = numbered_skeleton(static_cast<int>(shape[0]));
  const std::vector<int64_t> twins = integers_in(root["flip_idx"]);
  if (std::ranges::is_permutation(twins, classes.skeleton.mirrored))
    classes.skeleton.mirrored.assign(twins.begin(), twins.end());
}

DatasetSource split_of(const fs::path& file, const std::string& name, std::string split,
                       std::vector<fs::path> parts) {
  return {.name = name,
          .split = std::move(split),
          .format = Format::kYolo,
          .file = file,
          .parts = std::move(parts)};
}

/// Roboflow writes ../train/images for train/images, and others the path on their own machine. So
/// what lies beside the file comes first, and leading folders are dropped until something is found.
fs::path find_part(const std::string& entry, const fs::path& folder, const fs::path& stated_root) {
  if (entry.starts_with("../") && is_present(folder / entry.substr(3)))
    return folder / entry.substr(3);
  return find_by_tail(entry, {folder / stated_root, folder}, is_present).value_or(folder / entry);
}

std::vector<DatasetSource> splits_in_yaml(const fs::path& file) {
  const YAML::Node root = read_data_yaml(file);
  const fs::path stated_root = root["path"] ? root["path"].Scalar() : "";
  std::vector<DatasetSource> splits;
  std::map<fs::path, fs::path> stated_as;
  for (const auto& entry : root) {
    const std::string& key = entry.first.Scalar();
    std::vector<std::string> places = {entry.second.Scalar()};
    if (entry.second.IsSequence()) {
      for (const YAML::Node& place : entry.second) places.push_back(place.Scalar());
    }
    std::erase(places, "");
    // CVAT names a split as its user did.
    if (places.empty() ||
        (!purpose_of(key) && (key == "names" || !has_extension(places.front(), ".txt"))))
      continue;
    std::vector<fs::path> parts;
    for (const std::string& place : places) {
      const fs::path& part = parts.emplace_back(find_part(place, file.parent_path(), stated_root));
      const fs::path stated = (fs::path(place) / "").lexically_normal();
      const fs::path& earlier = stated_as.try_emplace(part / "", stated).first->second;
      if (earlier == stated) continue;
      throw InputError(
          "{}: {} and {} differ, but only {} is there to stand for both.\nCorrect the paths, which are taken from this file's folder.",
          cite(file, entry.first.Mark()), earlier.string(), stated.string(), part.string());
    }
    // Roboflow lists all three splits, even those that it leaves out, and few tools read "test".
    const bool optional =
        purpose_of(key) == Purpose::kTest ||
        (purpose_of(key) == Purpose::kValidate && places.front() == "../valid/images");
    if (!optional || is_present(parts.front()))
      splits.push_back(split_of(file, file.stem(), key, std::move(parts)));
  }
  return splits;
}

/// Darknet's train.txt and test.txt, which their content tells from label files of such names.
std::vector<DatasetSource> splits_in_lists(const fs::path& file) {
  std::vector<DatasetSource> splits;
  for (const fs::path& list : files_in(yolo_root(file), ".txt")) {
    if (!purpose_of(list.stem().string())) continue;
    if (std::ranges::any_of(read_lines(list, kMaxListBytes), has_image_extension))
      splits.push_back(split_of(file, list.stem(), list.stem(), {list}));
  }
  return splits;
}

/// Folders such as train/, images/train/ and CVAT's obj_train_data/, or else all images as one.
std::vector<DatasetSource> splits_in_folders(const fs::path& file) {
  const fs::path root = yolo_root(file);
  std::vector<DatasetSource> splits;
  for (const fs::path& parent : {root, root / "images"}) {
    for (const fs::path& folder : entries_of(parent)) {
      const std::string name = folder.filename();
      if (is_folder(folder) && (purpose_of(name) || name.starts_with("obj_")))
        splits.push_back(split_of(file, name, name, {folder}));
    }
  }
  if (!splits.empty()) return splits;
  const std::string name = root.filename();
  return {split_of(file, name, name, {is_folder(root / "images") ? root / "images" : root})};
}

}  // namespace

fs::path yolo_classes_file(const fs::path& folder) {
  for (const char* name : {"data.yaml", "data.yml", "dataset.yaml", "obj.names", "classes.txt",
                           "classes.names", "_darknet.labels"}) {
    if (is_file(folder / name)) return folder / name;
  }
  std::vector<fs::path> others = files_in(folder, ".yaml");
  std::erase_if(others, [](const fs::path& file) {
    return !is_file(file) || fs::file_size(file) > kMebibyte ||
           ("\n" + read_text(file)).find("\nnames:") == std::string::npos;
  });
  if (others.size() == 1) return others.front();
  return is_file(folder / "labels/classes.txt") ? folder / "labels/classes.txt" : fs::path();
}

fs::path yolo_root(const fs::path& file) {
  const fs::path folder = file.parent_path();
  return folder.filename() == "labels" ? folder.parent_path() : folder;
}

YoloClasses read_yolo_classes(const fs::path& file) {
  YoloClasses classes;
  if (is_yaml(file)) {
    const YAML::Node root = read_data_yaml(file);
    classes = {.names = names_in(root, file), .keypoints = root["kpt_shape"].IsDefined()};
    if (classes.keypoints) read_pose(root, classes);
  } else {
    classes.names = read_lines(file, 4 * kMebibyte);
    while (!classes.names.empty() && classes.names.back().empty()) classes.names.pop_back();
    if (const auto blank = std::ranges::find(classes.names, ""); blank != classes.names.end()) {
      throw InputError(
          "{}:{}: the line is empty, but each line is the name of one class.\nRemove it, or give the name.",
          file.string(), blank - classes.names.begin() + 1);
    }
  }
  if (classes.names.empty() || classes.names.size() > kMaxCategories) {
    throw InputError("{} names {} classes.\nIt needs from 1 to {}.", file.string(),
                     classes.names.size(), kMaxCategories);
  }
  return classes;
}

std::vector<DatasetSource> yolo_splits(const fs::path& file) {
  std::vector<DatasetSource> splits;
  if (is_yaml(file)) splits = splits_in_yaml(file);
  if (splits.empty()) splits = splits_in_lists(file);
  return splits.empty() ? splits_in_folders(file) : splits;
}

}  // namespace goshawk
