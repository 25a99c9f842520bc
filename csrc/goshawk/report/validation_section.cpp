#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>

#include "goshawk/base/text.h"
#include "goshawk/report/chart.h"
#include "goshawk/report/report_sections.h"

namespace goshawk {
namespace {

constexpr size_t kMostClassesDrawn = 18;

Html score_text(double score) {
  return score < 0 ? Html("&ndash;") : Html("{:.3f}", score);
}

/// Rounded down, so that typing it in keeps the detection that set it.
Html threshold_text(const OperatingPoint& point) {
  return score_text(point.recall > 0 ? std::floor(point.threshold * 1000) / 1000 : -1);
}

const std::string& class_name(const ValidationRecord& record, int category) {
  return record.scores.front().classes[category].name;
}

const char* word_for(Task task) {
  if (task == Task::kKeypoints) return "Keypoint";
  return task == Task::kMasks ? "Mask" : "Box";
}

Html tile(const Html& value, const std::string& name) {
  return Html("<div><b>{}</b>{}</div>", value, name);
}

Html recall_tiles(const CocoScores& scores) {
  Html tiles;
  for (size_t i = 0; const std::string& name : scores.names())
    tiles += tile(score_text(scores.stats[i++]), name);
  return Html(
      R"(<div class="tiles">{}</div><p class="note">The average recall of each image's best 100 and 1000 proposals, for all objects and for small, medium and large ones.</p>)",
      tiles);
}

Html headline(const ValidationRecord& record) {
  Html tiles;
  const auto add = [&](const Html& value, const std::string& name) { tiles += tile(value, name); };
  for (const CocoScores& scores : record.scores) {
    const std::string task = lower_case(word_for(scores.task)) + " ";
    for (size_t i = 0; i < 3; ++i) add(score_text(scores.stats[i]), task + scores.names()[i]);
  }
  const OperatingPoint& best = record.diagnosis.overall.best;
  add(threshold_text(best), "best threshold");
  add(score_text(best.precision), "precision there");
  add(score_text(best.recall), "recall there");
  return Html(
      R"(<div class="tiles">{}</div><p class="note">The best threshold is the score that gives the highest F1, counting boxes at an IoU of 0.5. Give it to <code>predict_net --threshold</code>.</p>)",
      tiles);
}

Html class_table(const ValidationRecord& record) {
  Html head;
  for (const CocoScores& scores : record.scores)
    head += Html("<th>{} AP</th>", word_for(scores.task));
  Html rows;
  for (int category = 0; const PrecisionCurve& curve : record.diagnosis.classes) {
    Html aps;
    for (const CocoScores& scores : record.scores) {
      const double ap = scores.classes[category].ap;
      aps += Html(R"(<td><span class="bar"><i style="width:{:.0f}%"></i></span>{}</td>)",
                  100 * std::max(ap, 0.0), score_text(ap));
    }
    rows += Html("<tr><th>{}</th><td>{}</td>{}<td>{}</td><td>{}</td><td>{}</td></tr>",
                 class_name(record, category++), curve.objects, aps, threshold_text(curve.best),
                 score_text(curve.best.precision), score_text(curve.best.recall));
  }
  return Html(
      R"(<h3>Classes</h3><div class="wide"><table><tr><th>Class</th><th>Objects</th>{}<th>Best threshold</th><th>Precision</th><th>Recall</th></tr>{}</table></div>)",
      head, rows);
}

/// Those with the most objects, in the data set's order.
std::vector<int> classes_to_draw(const Diagnosis& diagnosis) {
  std::vector<int> categories(diagnosis.classes.size());
  std::iota(categories.begin(), categories.end(), 0);
  std::ranges::stable_sort(categories, std::greater(),
                           [&](int category) { return diagnosis.classes[category].objects; });
  categories.resize(std::min(categories.size(), kMostClassesDrawn));
  std::ranges::sort(categories);
  return categories;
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

Html confusion_matrix(const ValidationRecord& record, std::span<const int> drawn) {
  std::vector<std::string> names;
  for (const int category : drawn) names.push_back(class_name(record, category));
  if (drawn.size() < record.diagnosis.classes.size()) names.emplace_back("(other classes)");
  names.emplace_back("(nothing)");
  const auto place_of = [&](int category) -> size_t {
    return category == Diagnosis::kNothing ? names.size() - 1
                                           : std::ranges::find(drawn, category) - drawn.begin();
  };
  std::vector counts(names.size(), std::vector<double>(names.size()));
  for (const auto& [pair, count] : record.diagnosis.confusion)
    counts[place_of(pair.first)][place_of(pair.second)] += static_cast<double>(count);

  Html head;
  Html rows;
  for (size_t row = 0; row < names.size(); ++row) {
    const double total = std::accumulate(counts[row].begin(), counts[row].end(), 0.0);
    Html cells;
    for (size_t column = 0; const double count : counts[row]) {
      const char* const hue = row == column++ ? "0,158,115" : "213,94,0";
      cells += count == 0 ? Html("<td></td>")
                          : Html(R"html(<td style="background:rgba({},{:.2f})">{}</td>)html", hue,
                                 0.1 + 0.6 * count / total, count);
    }
    head += Html("<th><span>{}</span></th>", names[row]);
    rows += Html("<tr><th>{}</th>{}</tr>", names[row], cells);
  }
  return Html(
      R"(<h3>Confusion</h3><p class="note">At the best threshold. A row is what was labelled, and a column what was detected.</p><div class="wide"><table class="matrix"><tr><th></th>{}</tr>{}</table></div>)",
      head, rows);
}

Html worst_images(const ValidationRecord& record) {
  if (record.worst_images.empty()) return {};
  Html figures;
  for (const WorstImage& image : record.worst_images) {
    figures += Html(
        R"(<figure class="pair"><figcaption><span title="{}">{}</span><span class="note"> {} missed, {} spurious, {} of another class</span></figcaption>{}{}</figure>)",
        image.file, std::filesystem::path(image.file).filename().string(), image.errors.missed,
        image.errors.spurious, image.errors.confused,
        embedded_picture(image.labelled, "its labels"),
        embedded_picture(image.detected, "its detections"));
  }
  return Html(
      R"(<h3>The worst images</h3><p class="note">The labels on the left, and the detections on the right. It is often a label that is wrong or missing.</p>{})",
      figures);
}

}  // namespace

Html validation_section(const ValidationRecord& record) {
  if (record.scores.front().task == Task::kProposals)
    return Html("<h2>Validation on {}</h2>{}", record.dataset, recall_tiles(record.scores.front()));
  const std::vector<int> drawn = classes_to_draw(record.diagnosis);
  return Html("<h2>Validation on {}</h2>{}{}{}{}{}", record.dataset, headline(record),
              class_table(record), precision_curves(record, drawn), confusion_matrix(record, drawn),
              worst_images(record));
}

}  // namespace goshawk
