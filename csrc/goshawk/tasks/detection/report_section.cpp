#include <algorithm>
#include <cmath>
#include <filesystem>

#include "goshawk/base/text.h"
#include "goshawk/report/chart.h"
#include "goshawk/report/score_parts.h"
#include "goshawk/tasks/detection/report_section.h"

namespace goshawk {
namespace {

Html threshold_text(const ValidationRecord& record, std::optional<int> category) {
  return score_text(record.diagnosis.threshold_of(category).value_or(-1));
}

const char* word_for(EvalType type) {
  if (type == EvalType::kKeypoints) return "Keypoint";
  return type == EvalType::kMasks ? "Mask" : "Box";
}

Html headline(const ValidationRecord& record) {
  Html tiles;
  const auto add = [&](const Html& value, const std::string& name) { tiles += tile(value, name); };
  for (const Scores& scores : record.scores) {
    const std::string type = lower_case(word_for(scores.type)) + " ";
    for (size_t i = 0; i < 3; ++i) add(score_text(scores.stats[i]), type + scores.names()[i]);
  }
  const OperatingPoint& best = record.diagnosis.overall.best;
  add(threshold_text(record, std::nullopt), "best threshold");
  add(score_text(best.precision), "precision there");
  add(score_text(best.recall), "recall there");
  return Html(
      R"(<div class="tiles">{}</div>{}<p class="note">The best threshold is the score that gives the highest F1, counting boxes at an IoU of 0.5. A class with {} objects or more has its own. A run saves them with its best weights.</p>)",
      tiles, interval_note(record), Diagnosis::kLeastObjects);
}

Html class_table(const ValidationRecord& record) {
  Html head;
  for (const Scores& scores : record.scores) head += Html("<th>{} AP</th>", word_for(scores.type));
  Html rows;
  for (int category = 0; const PrecisionCurve& curve : record.diagnosis.classes) {
    Html aps;
    for (const Scores& scores : record.scores) aps += bar_cell(scores.classes[category].value);
    rows += Html("<tr><th>{}</th><td>{}</td>{}<td>{}</td><td>{}</td><td>{}</td></tr>",
                 class_name(record, category), curve.objects, aps, threshold_text(record, category),
                 score_text(curve.best.precision), score_text(curve.best.recall));
    ++category;
  }
  return Html(
      R"(<h3>Classes</h3><div class="wide"><table><tr><th>Class</th><th>Objects</th>{}<th>Threshold</th><th>Precision at best F1</th><th>Recall there</th></tr>{}</table></div>)",
      head, rows);
}

Html error_table(const ValidationRecord& record) {
  if (!record.errors) return {};
  Html rows;
  for (size_t i = 0; const ErrorKind& kind : kErrorKinds)
    rows += Html("<tr><th>{}</th>{}</tr>", kind.meaning, bar_cell(record.errors->gains[i++]));
  const std::vector<double>& stats = record.scores.front().stats;
  return Html(
      R"(<h3>Where the AP goes</h3><p>{}</p><div class="wide"><table><tr><th>Error</th><th>Box AP50 that correcting it would add</th></tr>{}</table></div>)",
      record.errors->advice(stats[0], stats[1]), rows);
}

Chart::Line line_of(const std::string& name, const PrecisionCurve& curve) {
  Chart::Line line{.name = name};
  for (const OperatingPoint& point : curve.points)
    line.points.emplace_back(point.recall, point.precision);
  if (curve.best.recall > 0) line.marked = cv::Point2d(curve.best.recall, curve.best.precision);
  return line;
}

Html precision_curves(const ValidationRecord& record, std::span<const int> drawn) {
  constexpr size_t kLinesInAChart = 6;
  const Diagnosis& diagnosis = record.diagnosis;
  Html charts = draw_chart({.title = "Precision of all classes together",
                            .x_name = "recall",
                            .lines = {line_of("", diagnosis.overall)},
                            .unit_square = true});
  Chart by_threshold{.title = "What a threshold gives",
                     .x_name = "threshold",
                     .lines = {{.name = "precision"}, {.name = "recall"}, {.name = "F1"}},
                     .unit_square = true};
  for (const OperatingPoint& point : diagnosis.overall.points) {
    for (size_t i = 0; const double value : {point.precision, point.recall, point.f1()})
      by_threshold.lines[i++].points.emplace_back(point.threshold, value);
  }
  by_threshold.lines.back().marked =
      cv::Point2d(diagnosis.overall.best.threshold, diagnosis.overall.best.f1());
  charts += draw_chart(by_threshold);
  for (size_t first = 0; first < drawn.size(); first += kLinesInAChart) {
    Chart chart{.x_name = "recall", .unit_square = true};
    for (const int category : drawn.subspan(first, std::min(kLinesInAChart, drawn.size() - first)))
      chart.lines.push_back(line_of(class_name(record, category), diagnosis.classes[category]));
    chart.title =
        "Precision of " + (chart.lines.size() == 1 ? chart.lines.front().name : "each class");
    charts += draw_chart(chart);
  }
  return Html(
      R"(<h3>Precision and recall</h3><p class="note">A dot marks the best threshold.</p><div class="charts">{}</div>)",
      charts);
}

}  // namespace

Html detection_section(const ValidationRecord& record) {
  std::vector<int64_t> objects(record.diagnosis.classes.size());
  std::ranges::transform(record.diagnosis.classes, objects.begin(), &PrecisionCurve::objects);
  const std::vector<int> drawn = classes_to_draw(objects);
  return Html(
      "{}{}{}{}{}{}", headline(record), error_table(record), class_table(record),
      precision_curves(record, drawn),
      confusion_matrix(
          record, {.counts = record.diagnosis.confusion, .note = "At the best threshold."}, drawn),
      worst_images(record));
}

}  // namespace goshawk
