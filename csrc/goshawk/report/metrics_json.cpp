#include "goshawk/report/metrics_json.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

using Json = nlohmann::ordered_json;

void add_figures(Json& object, const ValidationRecord& validation) {
  for (const Scores& scores : validation.scores) {
    for (size_t i = 0; const std::string& name : scores.names())
      object[fmt::format("{}/{}", name_of(scores.type), name)] = scores.stats[i++];
    if (scores.limit != standard_limit(scores.type)) object["max_detections"] = scores.limit;
  }
  if (validation.voc) {
    object["voc/mAP"] = validation.voc->mean_ap;
    object["voc/devkit_mAP"] = validation.voc->devkit_mean_ap;
  }
  if (validation.unreadable_images > 0) object["unreadable_images"] = validation.unreadable_images;
}

std::string text_of(const Json& object, int indent = -1) {
  return object.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json json_of(const StepRecord& step) {
  Json line = {{"iter", step.iteration}};
  for (const auto& [name, value] : step.losses) line[name] = value;
  line["lr"] = step.learning_rate;
  line["time"] = step.seconds;
  line["data"] = step.data_seconds;
  line["grad_norm"] = step.gradient_norm;
  if (step.loss_scale > 0) line["grad_scale"] = step.loss_scale;
  if (step.skipped > 0) line["skipped"] = step.skipped;
  if (step.rollbacks > 0) line["returns"] = step.rollbacks;
  return line;
}

Json json_of(int64_t iteration, const ValidationRecord& validation) {
  Json line = {{"iter", iteration}, {"dataset", validation.dataset}};
  if (!validation.fingerprint.empty()) line["fingerprint"] = validation.fingerprint;
  add_figures(line, validation);
  for (const auto& [name, value] : validation.losses) line["val_" + name] = value;
  return line;
}

std::vector<NamedValue> scalars_in(const Json& line, const std::string& group) {
  std::vector<NamedValue> scalars;
  for (const auto& entry : line.items()) {
    if (entry.key() != "iter" && entry.value().is_number())
      scalars.push_back({.name = group + "/" + entry.key(), .value = entry.value().get<double>()});
  }
  return scalars;
}

}  // namespace

std::string step_line(const StepRecord& step) {
  return text_of(json_of(step));
}

std::string validation_line(int64_t iteration, const ValidationRecord& validation) {
  return text_of(json_of(iteration, validation));
}

std::vector<NamedValue> scalars_of(const StepRecord& step) {
  return scalars_in(json_of(step), "train");
}

std::vector<NamedValue> scalars_of(const ValidationRecord& validation) {
  // A tag must be UTF-8, which the name of a file need not be.
  return scalars_in(json_of(0, validation),
                    validation.dataset.substr(0, utf8_prefix(validation.dataset)));
}

std::string scores_json(const ValidationRecord& validation) {
  Json object = Json::object();
  add_figures(object, validation);
  for (const Scores& scores : validation.scores) {
    for (const auto& [name, value] : scores.classes)
      object[fmt::format("{}/{}/{}", name_of(scores.type), scores.class_metric(), name)] = value;
  }
  if (validation.voc) {
    for (const auto& [name, ap] : validation.voc->classes) object["voc/AP/" + name] = ap;
    for (const auto& [name, ap] : validation.voc->devkit_classes)
      object["voc/devkit_AP/" + name] = ap;
  }
  if (!validation.resampled.empty()) {
    const Scores& first = validation.scores.front();
    const std::string name = fmt::format("{}/{}", name_of(first.type), first.names().front());
    const auto [low, high] = interval_of(validation.resampled);
    object[name + "_low"] = low;
    object[name + "_high"] = high;
  }
  for (size_t i = 0; validation.errors && i < kErrorKinds.size(); ++i)
    object[fmt::format("errors/{}", kErrorKinds[i].key)] = validation.errors->gains[i];
  return text_of(object, 2);
}

}  // namespace goshawk
