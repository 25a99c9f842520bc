#include "goshawk/weights/sources/weight_source.h"

#include <algorithm>

#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/random.h"
#include "goshawk/base/text.h"
#include "goshawk/base/url.h"
#include "goshawk/weights/detectron2/config_file.h"
#include "goshawk/weights/formats/framework.h"
#include "goshawk/weights/formats/weight_file.h"
#include "goshawk/weights/sources/hub.h"
#include "goshawk/weights/sources/zoo.h"

namespace goshawk {
namespace {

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

/// Downloads the first of the possible config files that the hub has beside the weights, if any.
void fetch_detectron2_config(const WeightSource& source) {
  const std::vector<fs::path> urls = detectron2::config_files_of(source.url);
  for (size_t i = 0; const fs::path& file : detectron2::config_files_of(source.file)) {
    try {
      download(urls[i++], file, hub_download_options(source));
      return;
    } catch (const InputError&) {
      continue;  // it gave us the weights, so a refusal means that there is no such file
    }
  }
}

/// Downloads those of transformers' two config files that the hub has beside the weights.
void fetch_hub_configs(const WeightSource& source) {
  for (const char* name : {"config.json", "preprocessor_config.json"}) {
    try {
      download(fs::path(source.url).replace_filename(name),
               fs::path(source.file).replace_filename(name), hub_download_options(source));
    } catch (const InputError&) {
      continue;  // as above
    }
  }
}

}  // namespace

WeightSource find_weights(const std::string& name, const std::string& cited_key) {
  if (name.starts_with("catalog://")) return from_catalog(name, cited_key);
  if (is_zoo_name(name)) return find_in_zoo(name, cited_key, cache_folder());
  if (name.starts_with("hf://")) return find_on_hub(name, cited_key, cache_folder() / "hf");
  if (name.starts_with("http://") || name.starts_with("https://")) return from_url(name);
  if (is_present(name)) return {.file = name};
  throw InputError(
      "{} is {}, {}.\nGive a file, an http or https URL, hf://owner/name, a catalog:// name, or one that predict_net --list-models shows.",
      cited_key, name,
      name.find("://") == std::string::npos ? "but there is no such file"
                                            : "a kind of address that Goshawk does not support");
}

void fetch_weights(const WeightSource& source) {
  if (is_present(source.file)) return;
  DownloadOptions options = source.on_hub ? hub_download_options(source) : DownloadOptions();
  options.check = [&](const fs::path& file) {
    if (source.zoo_model != nullptr) require_zoo_hash(source, file);
    const NamedTensors tensors = read_weight_file(file, source.url).tensors;
    if (!source.on_hub) return;
    // First, so that the cache never has the weights without them.
    if (framework_of(tensors) == Conventions::kDetectron2) fetch_detectron2_config(source);
    if (has_hub_config(tensors)) fetch_hub_configs(source);
  };
  download(source.url, source.file, options);
}

}  // namespace goshawk
