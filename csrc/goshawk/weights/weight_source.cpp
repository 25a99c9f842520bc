#include "goshawk/weights/weight_source.h"

#include <algorithm>
#include <cstdlib>
#include <regex>

#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/random.h"
#include "goshawk/base/text.h"
#include "goshawk/base/url.h"
#include "goshawk/weights/download.h"
#include "goshawk/weights/weight_file.h"

namespace goshawk {
namespace {

std::string environment(const char* name, const std::string& otherwise) {
  const char* const value = std::getenv(name);
  return value != nullptr && *value != 0 ? value : otherwise;
}

/// The folder that maskrcnn-benchmark uses, so that what it downloaded is found.
fs::path cache_folder() {
  const std::string torch_home = environment("TORCH_HOME", environment("HOME", ".") + "/.torch");
  return environment("TORCH_MODEL_ZOO", torch_home + "/models");
}

/// From each name to its path on Detectron's server.
std::map<std::string, std::string> catalog() {
  std::map<std::string, std::string> paths;
  const auto backbone = [&](const std::string& name, const std::string& file) {
    paths["catalog://ImageNetPretrained/" + name] = "ImageNetPretrained/" + file + ".pkl";
  };
  backbone("MSRA/R-50", "MSRA/R-50");
  backbone("MSRA/R-101", "MSRA/R-101");
  backbone("MSRA/R-50-GN", "47261647/R-50-GN");
  backbone("MSRA/R-101-GN", "47592356/R-101-GN");
  backbone("FAIR/20171220/X-101-32x8d", "20171220/X-101-32x8d");
  backbone("FBResNeXt/X-101-64x4d", "FBResNeXt/X-101-64x4d");

  const auto detector = [&](int id, std::string_view name, std::string_view signature) {
    paths[fmt::format("catalog://Caffe2Detectron/COCO/{}/{}", id, name)] = fmt::format(
        "{0}/12_2017_baselines/{1}.yaml.{2}/output/train/{3}coco_2014_train%3A{3}coco_2014_valminusminival/generalized_rcnn/model_final.pkl",
        id, name, signature, name.starts_with("e2e_keypoint") ? "keypoints_" : "");
  };
  detector(35857197, "e2e_faster_rcnn_R-50-C4_1x", "01_33_49.iAX0mXvW");
  detector(35857345, "e2e_faster_rcnn_R-50-FPN_1x", "01_36_30.cUF7QR7I");
  detector(35857890, "e2e_faster_rcnn_R-101-FPN_1x", "01_38_50.sNxI7sX7");
  detector(36761737, "e2e_faster_rcnn_X-101-32x8d-FPN_1x", "06_31_39.5MIHi1fZ");
  detector(35858791, "e2e_mask_rcnn_R-50-C4_1x", "01_45_57.ZgkA7hPB");
  detector(35858933, "e2e_mask_rcnn_R-50-FPN_1x", "01_48_14.DzEQe4wC");
  detector(35861795, "e2e_mask_rcnn_R-101-FPN_1x", "02_31_37.KqyEK4tT");
  detector(36761843, "e2e_mask_rcnn_X-101-32x8d-FPN_1x", "06_35_59.RZotkLKI");
  detector(37129812, "e2e_mask_rcnn_X-152-32x8d-FPN-IN5k_1.44x", "09_35_36.8pzTQKYK");
  detector(37697547, "e2e_keypoint_rcnn_R-50-FPN_1x", "08_42_54.kdzV35ao");
  return paths;
}

WeightSource from_catalog(const std::string& name, const std::string& cited_key) {
  const auto paths = catalog();
  const auto found = paths.find(name);
  if (found == paths.end()) {
    std::vector<std::string> names;
    names.reserve(paths.size());
    for (const auto& entry : paths) names.push_back(entry.first);
    throw InputError("{} is {}, which is not in the catalog.\nThe nearest name is {}.", cited_key,
                     name, nearest(name, names));
  }
  const std::string& path = found->second;
  std::string cached = fs::path(path).filename();
  if (cached == "model_final.pkl") {
    cached = "/detectron/" + path;
    std::ranges::replace(cached, '/', '_');
  }
  std::string server =
      environment("GOSHAWK_CATALOG_URL", "https://dl.fbaipublicfiles.com/detectron");
  if (!server.ends_with('/')) server += '/';
  return {.file = cache_folder() / cached, .url = server + path};
}

/// Many addresses end in model_final.pth, so the name in the cache has a hash of the whole. A
/// renewed signature leaves that the same.
WeightSource from_url(const std::string& url) {
  const std::string shown = public_url(url);
  const std::string last = fs::path(shown.substr(0, shown.find('?'))).filename();
  return {
      .file = cache_folder() / fmt::format("{:016x}-{}", Random(0).fork(unsigned_url(url)).bits(),
                                           last.substr(0, 100)),
      .url = url};
}

fs::path hub_home() {
  return environment(
      "HF_HOME",
      environment("XDG_CACHE_HOME", environment("HOME", ".") + "/.cache") + "/huggingface");
}

/// The first line of a small file, if it is there.
std::string first_line(const fs::path& file, const std::string& otherwise) {
  const std::vector<std::string> lines =
      is_file(file) ? read_lines(file, kMebibyte) : std::vector<std::string>();
  return lines.empty() ? otherwise : lines.front();
}

WeightSource from_hub(const std::string& name, const std::string& cited_key) {
  constexpr size_t kLongest = 500;
  const std::regex form(R"(hf://(\w[\w.-]*)/(\w[\w.-]*)(?:@(\w[\w.-]*))?((?:/\w[\w.+=-]*)*)/?)");
  std::smatch parts;
  if (name.size() > kLongest || !std::regex_match(name, parts, form)) {
    throw InputError("{} is {}.\nWrite it as hf://owner/name, or as hf://owner/name@revision/file.",
                     cited_key, excerpt(name));
  }
  const std::string repository = parts.str(1) + "/" + parts.str(2);
  const std::string revision = parts[3].matched ? parts.str(3) : "main";
  const std::string file = parts.length(4) > 0 ? parts.str(4).substr(1) : "model.safetensors";

  // What Python's huggingface_hub has downloaded is used where it is.
  const fs::path theirs = fs::path(environment("HF_HUB_CACHE", hub_home() / "hub")) /
                          fmt::format("models--{}--{}", parts.str(1), parts.str(2));
  const fs::path snapshot =
      theirs / "snapshots" / first_line(theirs / "refs" / revision, revision) / file;
  if (is_file(snapshot)) return {.file = snapshot};

  std::string server = environment("HF_ENDPOINT", "https://huggingface.co");
  if (!server.ends_with('/')) server += '/';
  return {.file = cache_folder() / "hf" / repository / revision / file,
          .url = fmt::format("{}{}/resolve/{}/{}", server, repository, revision, file),
          .on_hub = true};
}

bool is_offline() {
  return std::ranges::count(std::array{"1", "true", "yes", "on"},
                            lower_case(environment("HF_HUB_OFFLINE", ""))) > 0;
}

}  // namespace

WeightSource find_weights(const std::string& name, const std::string& cited_key) {
  if (name.starts_with("catalog://")) return from_catalog(name, cited_key);
  if (name.starts_with("hf://")) return from_hub(name, cited_key);
  if (name.starts_with("http://") || name.starts_with("https://")) return from_url(name);
  if (is_present(name)) return {.file = name};
  throw InputError(
      "{} is {}, {}.\nGive a file, an http or https URL, hf://owner/name, or a catalog:// name.",
      cited_key, name,
      name.find("://") == std::string::npos ? "but there is no such file"
                                            : "a kind of address that Goshawk does not support");
}

void fetch_weights(const WeightSource& source) {
  if (is_present(source.file)) return;
  DownloadOptions options{
      .check = [&](const fs::path& file) { read_weight_file(file, source.url); }};
  if (source.on_hub) {
    if (is_offline()) {
      throw InputError(
          "HF_HUB_OFFLINE is set, and {} has not been downloaded.\nUnset it, or fetch the file elsewhere and save it as {}.",
          source.url, source.file.string());
    }
    options.token = environment("HF_TOKEN", first_line(hub_home() / "token", ""));
    options.advice =
        "Check the name. Name another file as hf://owner/name/file, and set HF_TOKEN for a private model.";
  }
  download(source.url, source.file, options);
}

}  // namespace goshawk
