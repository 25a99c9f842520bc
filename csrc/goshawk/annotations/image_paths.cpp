#include "goshawk/annotations/image_paths.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <unordered_map>

#include "goshawk/annotations/layouts.h"
#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

using Paths = std::vector<fs::path>;

constexpr int kMaxFolderDepth = 6;
constexpr Fault kOtherPath{"image_found_by_name",
                           "an image is not at its stated path, and was found by its name"};

/// It gets a number if its name is taken.
bool is_contact_sheet(const fs::path& name) {
  const std::string stem = name.stem();
  const int64_t number = parse_integer(stem.substr(stem.rfind('_') + 1)).value_or(1);
  return name == numbered_file(kContactSheet, static_cast<int>(number));
}

void add_images(const fs::path& folder, int depth, Paths& images) {
  for (const fs::directory_entry& entry : entries_of(folder)) {
    std::error_code ignored;
    if (has_image_extension(entry)) {
      if (!is_contact_sheet(entry.path().filename())) images.push_back(entry);
    } else if (depth > 0 && entry.is_directory(ignored)) {
      // A link to a folder above would list everything again and again.
      const bool loops = entry.is_symlink(ignored) &&
                         (fs::canonical(folder, ignored) / "")
                             .native()
                             .starts_with((fs::canonical(entry, ignored) / "").native());
      if (!loops) add_images(entry, depth - 1, images);
    }
  }
}

/// The folders near the annotations in which tools put the images, likeliest first.
Paths usual_image_folders(const DatasetSource& source) {
  if (!source.image_folder.empty()) return {source.image_folder};
  const fs::path beside = source.format == Format::kVoc ? source.parts.front()
                                                        : fs::absolute(source.file).parent_path();
  const std::string stem = source.file.stem();
  std::string split = stem.substr(stem.rfind('_') + 1);  // instances_val2017 has val2017
  if (split == "minival2014" || split == "valminusminival2014") split = "val2014";

  Paths roots = {beside, beside.parent_path()};
  if (lower_case(roots.back().filename().string()) == "annotations")
    roots.push_back(roots.back().parent_path());
  Paths folders;
  for (const fs::path& root : roots) {
    folders.insert(folders.end(), {root, root / stem, root / split, root / "images" / stem,
                                   root / "images" / split, root / split / "images",
                                   root / "images", root / "JPEGImages", root / "data"});
  }
  const std::optional<Purpose> purpose = purpose_of(source.split);
  for (const fs::path& root : purpose ? roots : Paths()) {
    for (const fs::path& parent : {root, root / "images"}) {
      for (const fs::directory_entry& entry : entries_of(parent)) {
        std::error_code ignored;
        if (entry.is_directory(ignored) && purpose_of(entry.path().filename().string()) == purpose)
          folders.push_back(entry);
      }
    }
  }
  Paths distinct;
  for (const fs::path& folder : folders) {
    if (is_folder(folder) && std::ranges::count(distinct, folder) == 0) distinct.push_back(folder);
  }
  return distinct;
}

/// Label Studio writes a name as part of a URL.
std::string without_percent_escapes(std::string_view name) {
  std::string plain;
  for (size_t at = 0; at < name.size(); ++at) {
    uint8_t byte = 0;
    const char* const digits = &name[at] + 1;
    const bool escape = name[at] == '%' && at + 2 < name.size() &&
                        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    plain += escape ? static_cast<char>(byte) : name[at];
    if (escape) at += 2;
  }
  return plain;
}

/// Finds images by their stems, case aside: in the first folder that has any, or else deeper down.
class StemIndex {
 public:
  explicit StemIndex(const Paths& folders) {
    for (const fs::path& folder : folders) add_level({folder}, 0);
    Paths image_folders = folders;
    std::erase_if(image_folders, [](const fs::path& folder) {
      return folder.filename() != "images" && folder.filename() != "JPEGImages";
    });
    add_level(image_folders, kMaxFolderDepth);
  }

  Paths find(const std::string& name) const {
    for (const Level& level : levels_) {
      const auto found = level.find(key_of(name));
      if (found == level.end()) continue;
      Paths same_name = found->second;
      std::erase_if(same_name, [&](const fs::path& path) {
        return path.filename() != fs::path(name).filename();
      });
      return same_name.empty() ? found->second : same_name;
    }
    return {};
  }

  /// The file name that is most like this one, among the first thousands.
  std::string nearest_to(const fs::path& name) const {
    return nearest(name.filename().string(), some_names_);
  }

 private:
  using Level = std::unordered_map<std::string, Paths>;

  static std::string key_of(const fs::path& name) {
    return lower_case((has_image_extension(name) ? name.stem() : name.filename()).native());
  }

  void add_level(const Paths& folders, int depth) {
    Paths images;
    for (const fs::path& folder : folders) add_images(folder, depth, images);
    Level& level = levels_.emplace_back();
    for (const fs::path& image : images) {
      level[key_of(image)].push_back(image);
      if (some_names_.size() < 10'000) some_names_.push_back(image.filename());
    }
  }

  std::vector<Level> levels_;
  std::vector<std::string> some_names_;
};

class Locator {
 public:
  Locator(Dataset& dataset, const DatasetSource& source)
      : dataset_(&dataset),
        folders_(usual_image_folders(source)),
        purpose_(purpose_of(source.split)) {}

  void run() {
    for (Image& image : dataset_->images) locate(image);
    if (missing_.empty()) return;
    const std::string alike = index().nearest_to(first_missing_);
    throw InputError(
        "{}: {} of its {} images cannot be found: {}.\nLooked in {}.{}\nPut them in one of those folders, or correct the file names.",
        dataset_->file.string(), missing_.size(), dataset_->images.size(), listed(missing_, 3),
        listed(std::vector<std::string>(folders_.begin(), folders_.end())),
        alike.empty()
            ? ""
            : fmt::format(
                  " The nearest name there is \"{}\"; mind that systems store accents differently.",
                  alike));
  }

 private:
  struct Use {
    std::string stated;
    bool guessed;
  };

  void locate(Image& image) {
    std::ranges::replace(image.file, '\\', '/');
    // VOC's <filename> goes stale when files are renamed, so the XML file's own name comes first.
    const bool by_id = dataset_->format == Format::kVoc;
    std::optional<fs::path> path = by_id ? find_by_id(image) : find_as_stated(image.file);
    const bool guessed = !path;
    if (!path) path = find_by_tail(image.file, folders_, is_file);
    if (!path) path = find_by_stem(image.file);
    if (!path) path = find_by_stem(without_percent_escapes(image.file));
    if (image.file.empty()) image.file = image.id.text;
    if (!path) {
      if (missing_.empty()) first_missing_ = image.file;
      missing_.push_back(fmt::format("\"{}\" (image {})", excerpt(image.file), image.id.json()));
      return;
    }
    const std::string& stated = by_id ? image.id.text : image.file;
    const Use& earlier = uses_.try_emplace(*path, stated, guessed).first->second;
    if (earlier.stated != stated && (guessed || earlier.guessed)) {
      throw InputError(
          "{}: \"{}\" and \"{}\" are two images, but only {} has their name.\nPut each where its path says.",
          dataset_->file.string(), earlier.stated, stated, path->string());
    }
    if (guessed)
      dataset_->problems.add(kOtherPath, [&] {
        return fmt::format("\"{}\" is {}", excerpt(image.file), path->string());
      });
    image.file = *path;
  }

  std::optional<fs::path> find_as_stated(const std::string& name) const {
    for (const fs::path& folder : folders_) {
      if (is_file(folder / name)) return folder / name;
    }
    return std::nullopt;
  }

  std::optional<fs::path> find_by_id(const Image& image) {
    const fs::path stated = image.file;
    auto path = find_as_stated(
        image.id.text + (has_image_extension(stated) ? stated.extension().string() : ".jpg"));
    return path ? path : find_by_stem(image.id.text);
  }

  std::optional<fs::path> find_by_stem(const std::string& name) {
    Paths found = index().find(name);
    std::erase_if(found, [&](const fs::path& path) {  // a namesake in another split's folder
      const auto purpose = purpose_of(path.parent_path().filename().string());
      return purpose && purpose_ && purpose != purpose_;
    });
    if (found.size() <= 1) return found.empty() ? std::nullopt : std::optional(found.front());
    throw InputError("{}: \"{}\" is not there, and could be any of {}.\nCorrect the file name.",
                     dataset_->file.string(), excerpt(name),
                     listed(std::vector<std::string>(found.begin(), found.end()), 3));
  }

  const StemIndex& index() { return index_ ? *index_ : index_.emplace(folders_); }

  Dataset* dataset_;
  Paths folders_;
  std::optional<Purpose> purpose_;
  std::optional<StemIndex> index_;
  std::unordered_map<std::string, Use> uses_;
  std::vector<std::string> missing_;
  std::string first_missing_;
};

}  // namespace

bool has_image_extension(const fs::path& path) {
  constexpr auto kExtensions =
      std::to_array<std::string_view>({".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".tif",
                                       ".tiff", ".gif", ".jp2", ".avif", ".ppm", ".pgm"});
  return std::ranges::count(kExtensions, lower_case(path.extension().native())) > 0;
}

Paths images_under(const fs::path& folder) {
  Paths images;
  add_images(folder, kMaxFolderDepth, images);
  return images;
}

std::optional<fs::path> find_by_tail(std::string name, const Paths& folders,
                                     bool (*accept)(const fs::path&)) {
  constexpr size_t kMaxPathBytes = 4096;
  std::ranges::replace(name, '\\', '/');
  for (std::string_view tail = name; !tail.empty() && tail.size() < kMaxPathBytes;) {
    for (const fs::path& folder : folders) {
      const fs::path path = folder / tail;
      if (accept(path))
        return tail.find("..") == std::string_view::npos ? path.lexically_normal() : path;
    }
    const size_t slash = tail.find('/');
    tail.remove_prefix(slash == std::string_view::npos ? tail.size() : slash + 1);
  }
  return std::nullopt;
}

void locate_images(Dataset& dataset, const DatasetSource& source) {
  if (dataset.format == Format::kCoco || dataset.format == Format::kVoc)
    Locator(dataset, source).run();
}

}  // namespace goshawk
