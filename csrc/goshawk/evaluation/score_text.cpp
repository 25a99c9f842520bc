#include "goshawk/evaluation/score_text.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "goshawk/base/text.h"

namespace goshawk {

std::string score_table(const Scores& scores) {
  const size_t per_line =
      scores.type == EvalType::kSemantic ? scores.stats.size() : scores.stats.size() / 2;
  constexpr size_t kClassColumns = 3;
  std::string text = fmt::format("Task: {}", name_of(scores.type));
  if (scores.limit != standard_limit(scores.type))
    text += fmt::format(", with up to {} detections where COCO's standard has {}", scores.limit,
                        standard_limit(scores.type));
  const std::vector<std::string> names = scores.names();
  for (size_t first = 0; first < scores.stats.size(); first += per_line) {
    text += fmt::format("\n{}\n{:.4f}", fmt::join(std::span(names).subspan(first, per_line), ", "),
                        fmt::join(std::span(scores.stats).subspan(first, per_line), ", "));
  }
  auto classes = scores.classes;
  std::erase_if(classes, [](const auto& score) { return score.value < 0; });
  size_t width = 0;
  for (const auto& score : classes) width = std::max(width, excerpt(score.name).size());
  if (!classes.empty()) text += fmt::format("\n{} per class:", scores.class_metric());
  for (size_t i = 0; i < classes.size(); ++i) {
    text += fmt::format("{}{:<{}} {:.4f}", i % kClassColumns == 0 ? "\n  " : "    ",
                        excerpt(classes[i].name), width, classes[i].value);
  }
  return text;
}

std::string score_table(const VocScores& scores) {
  std::string text = fmt::format("mAP: {:.4f}", scores.mean_ap);
  for (const auto& [name, ap] : scores.classes) {
    if (ap >= 0) text += fmt::format("\n{:<16}: {:.4f}", excerpt(name), ap);
  }
  return text + fmt::format("\ndevkit mAP: {:.4f}", scores.devkit_mean_ap);
}

std::string score_json(const Scores& scores) {
  std::vector<std::string> classes;
  classes.reserve(scores.classes.size());
  for (const auto& score : scores.classes) {
    classes.push_back(fmt::format("{}: {}", json_string(score.name), score.value));
  }
  return fmt::format(
      R"({{"task": "{}", "max_detections": {}, "stats": [{}], "per_class": {{{}}}}})",
      name_of(scores.type), scores.limit, fmt::join(scores.stats, ", "), fmt::join(classes, ", "));
}

std::string score_table(const ErrorSplit& split) {
  std::string text = "AP50 that each kind of error costs:";
  for (size_t i = 0; const ErrorKind& kind : kErrorKinds)
    text += fmt::format("\n  {:.4f}  {}", split.gains[i++], kind.meaning);
  return text;
}

std::string score_json(const ErrorSplit& split) {
  std::vector<std::string> entries(kErrorKinds.size());
  for (size_t i = 0; i < entries.size(); ++i)
    entries[i] = fmt::format(R"("{}": {})", kErrorKinds[i].key, split.gains[i]);
  return fmt::format("{{{}}}", fmt::join(entries, ", "));
}

}  // namespace goshawk
