#include "goshawk/report/metrics_file.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "goshawk/base/files.h"

namespace goshawk {
namespace {

using Json = nlohmann::ordered_json;

void add_figures(Json& object, const ValidationRecord& validation) {
  for (const CocoScores& scores : validation.scores) {
    for (size_t i = 0; const std::string& name : scores.names())
      object[fmt::format("{}/{}", name_of(scores.task), name)] = scores.stats[i++];
    if (scores.limit != CocoScores::kStandardLimit) object["max_detections"] = scores.limit;
  }
  if (validation.voc) object["voc/mAP"] = validation.voc->mean_ap;
  if (validation.unreadable_images > 0) object["unreadable_images"] = validation.unreadable_images;
}

std::string text_of(const Json& object, int indent = -1) {
  return object.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

MetricsFile::MetricsFile(fs::path path, int64_t done) : path_(std::move(path)) {
  std::string kept;
  std::istringstream earlier(done > 0 && is_present(path_) ? read_text(path_) : "");
  for (std::string line; std::getline(earlier, line);) {
    Json record = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!record.is_object() || !record["iter"].is_number() || record["iter"] > done) continue;
    if (record["dataset"].is_string()) validations_.emplace(record["iter"], record["dataset"]);
    kept += line + '\n';
  }
  write_atomically(path_, kept);
  stream_.open(path_, std::ios::app);
}

void MetricsFile::add(const UpdateRecord& update) {
  Json line = {{"iter", update.iteration}};
  for (const auto& [name, value] : update.losses) line[name] = value;
  line["lr"] = update.rate;
  line["time"] = update.seconds;
  line["data"] = update.data_seconds;
  append(text_of(line));
}

void MetricsFile::add(int64_t iteration, const ValidationRecord& validation) {
  if (!validations_.emplace(iteration, validation.dataset).second) return;
  Json line = {{"iter", iteration}, {"dataset", validation.dataset}};
  add_figures(line, validation);
  append(text_of(line));
}

void MetricsFile::append(const std::string& line) {
  if (!(stream_ << line << std::flush)) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
  }
}

void write_scores(const fs::path& path, const ValidationRecord& validation) {
  Json object = Json::object();
  add_figures(object, validation);
  for (const CocoScores& scores : validation.scores) {
    for (const auto& [name, ap] : scores.classes)
      object[fmt::format("{}/AP/{}", name_of(scores.task), name)] = ap;
  }
  if (validation.voc) {
    for (const auto& [name, ap] : validation.voc->classes) object["voc/AP/" + name] = ap;
  }
  write_atomically(path, text_of(object, 2));
}

}  // namespace goshawk
