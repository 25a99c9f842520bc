#include "goshawk/weights/sources/zoo.h"

#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <array>
#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/text.h"
#include "goshawk/weights/sources/hub.h"

namespace goshawk {
namespace {

using enum ZooModel::Zoo;

constexpr std::string_view kDetectron2Scheme = "detectron2://";

/// detectron2's own configs and calls name a model by its address, or by its config file.
bool is_named(const ZooModel& model, const std::string& name) {
  if (name == model.name) return true;
  return model.zoo == kDetectron2 &&
         (name == model.name + ".yaml" ||
          "detectron2/" + name.substr(kDetectron2Scheme.size()) == model.path);
}

/// Where torch.hub, detectron2's iopath or rfdetr would have put it.
fs::path file_of_python(const ZooModel& model) {
  const std::string home = environment("HOME", ".");
  if (model.zoo == kDetectron2)
    return fs::path(environment("FVCORE_CACHE", home + "/.torch/iopath_cache")) / model.path;
  if (model.zoo == kRfDetr) {
    const fs::path legacy = fs::path(home) / ".roboflow/models" / model.file;
    const std::string chosen = environment("RF_HOME", environment("ROBOFLOW_HOME", ""));
    if (!chosen.empty()) return fs::path(chosen) / model.file;
    return is_file(legacy) ? legacy
                           : fs::path(environment("XDG_CACHE_HOME", home + "/.cache")) /
                                 "roboflow/models" / model.file;
  }
  const fs::path torch =
      environment("TORCH_HOME", environment("XDG_CACHE_HOME", home + "/.cache") + "/torch");
  return torch / "hub/checkpoints" / model.file;
}

const char* server_of(ZooModel::Zoo zoo) {
  if (zoo == kRfDetr) return "https://repo.roboflow.com";
  return zoo == kDetectron2 ? "https://dl.fbaipublicfiles.com" : "https://download.pytorch.org";
}

const char* terms_of(ZooModel::Zoo zoo) {
  if (zoo == kTorchvision) return "those of its data";
  return zoo == kDetectron2 ? "CC BY-SA 3.0" : "Apache 2.0";
}

std::string digest_of(const fs::path& file, const EVP_MD* kind) {
  const std::string bytes = read_bytes(file);
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), &size, kind, nullptr) != 1)
    throw std::runtime_error("OpenSSL cannot hash the download");
  return fmt::format("{:02x}", fmt::join(std::span(digest).first(size), ""));
}

/// What the user's list, as sha256sum writes it, says of the model's file.
std::optional<std::string> listed_sha256(const fs::path& list, const ZooModel& model) {
  constexpr size_t kDigits = 64;
  for (int number = 0; const std::string& line : read_lines(list, kMebibyte)) {
    ++number;
    if (line.empty()) continue;
    const size_t name = line.find_first_not_of(" \t*", kDigits);
    if (line.find_first_not_of("0123456789abcdefABCDEF") != kDigits || name == kDigits ||
        name == std::string::npos) {
      throw InputError(
          "{}:{}: this is not a SHA-256 and a file's name.\nWrite GOSHAWK_ZOO_SHA256's file with sha256sum.",
          list.string(), number);
    }
    if (fs::path(line.substr(name)).filename() == model.file || line.ends_with(model.path))
      return lower_case(line.substr(0, kDigits));
  }
  return std::nullopt;
}

}  // namespace

bool is_zoo_name(const std::string& name) {
  return name.starts_with("torchvision://") || name.starts_with(kDetectron2Scheme) ||
         name.starts_with("rfdetr://");
}

WeightSource find_in_zoo(const std::string& name, const std::string& cited_key,
                         const fs::path& cache) {
  const std::vector<ZooModel>& models = zoo_models();
  const auto model =
      std::ranges::find_if(models, [&](const ZooModel& one) { return is_named(one, name); });
  if (model == models.end()) {
    std::vector<std::string> names(models.size());
    std::ranges::transform(models, names.begin(), &ZooModel::name);
    throw InputError(
        "{} is {}, which is not a published model that Goshawk can run.\nThe nearest is {}; predict_net --list-models lists them all.",
        cited_key, excerpt(name), nearest(name, names));
  }
  std::string server = environment("GOSHAWK_ZOO_URL", server_of(model->zoo));
  if (!server.ends_with('/')) server += '/';
  const fs::path of_python = file_of_python(*model);
  return {.file = is_file(of_python) ? of_python : cache / model->file,
          .url = server + model->path,
          .zoo_model = &*model};
}

void require_zoo_hash(const WeightSource& source, const fs::path& file) {
  const ZooModel& model = *source.zoo_model;
  const std::string list = environment("GOSHAWK_ZOO_SHA256", "");
  const std::optional<std::string> listed =
      list.empty() ? std::nullopt : listed_sha256(list, model);
  const bool by_md5 = !listed && model.zoo != kTorchvision;
  const std::string found = digest_of(file, by_md5 ? EVP_md5() : EVP_sha256());
  if (found.starts_with(listed.value_or(model.hash))) return;
  throw InputError(
      "{} is not {}: its {} is {}, but {}.\nThe file is not kept. Try again, and check any proxy and GOSHAWK_ZOO_URL.",
      source.url, model.name, by_md5 ? "MD5" : "SHA-256", found,
      listed ? fmt::format("{} has {}", list, *listed)
             : "the published one starts with " + model.hash);
}

std::string zoo_listing() {
  size_t width = 0;
  for (const ZooModel& model : zoo_models()) width = std::max(width, model.name.size());
  const auto row = [&](const auto&... cells) {
    return fmt::format("{1:{0}}  {2:>6}  {3:>7}  {4:>11}  {5:>3}  {6}\n", width, cells...);
  };
  const auto score = [](double ap) { return ap > 0 ? fmt::format("{:.1f}", ap) : "-"; };
  std::string text = row("Name", "Box AP", "Mask AP", "Keypoint AP", "MB", "Terms");
  for (const ZooModel& model : zoo_models()) {
    text += row(model.name, score(model.ap.boxes), score(model.ap.masks), score(model.ap.keypoints),
                model.megabytes, terms_of(model.zoo));
  }
  return text +
         "\nThe scores are their authors', on COCO val2017 unless the name says another data set.\ntorchvision states no licence for its weights, and refers to the terms of the training data.\n";
}

}  // namespace goshawk
