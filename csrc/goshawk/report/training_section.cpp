#include <map>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "goshawk/report/chart.h"
#include "goshawk/report/training_section.h"

namespace goshawk {
namespace {

using Points = std::vector<cv::Point2d>;

/// The means of consecutive points, so that a long run makes no larger page than a short one.
Points thinned(const Points& points) {
  constexpr size_t kMost = 150;
  const size_t group = (points.size() + kMost - 1) / kMost;
  Points means;
  for (size_t first = 0; first < points.size(); first += group) {
    const size_t end = std::min(first + group, points.size());
    cv::Point2d sum;
    for (size_t i = first; i < end; ++i) sum += points[i];
    means.push_back(sum / static_cast<double>(end - first));
  }
  return means;
}

class History {
 public:
  explicit History(const std::string& metrics) {
    std::istringstream lines(metrics);
    for (std::string line; std::getline(lines, line);) {
      const auto record = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
      if (record.is_object() && record.contains("iter") && record["iter"].is_number()) add(record);
    }
  }

  bool empty() const { return series_.empty(); }
  const std::vector<std::string>& events() const { return events_; }

  /// Every series whose key passes.
  template <class Accept>
  std::vector<Chart::Line> lines(Accept accept) const {
    std::vector<Chart::Line> chosen;
    for (const auto& [id, points] : series_) {
      const auto& [dataset, key] = id;
      if (accept(key))
        chosen.push_back({.name = dataset.empty() ? key : fmt::format("{}: {}", dataset, key),
                          .points = thinned(points)});
    }
    return chosen;
  }

 private:
  void add(const nlohmann::json& record) {
    const auto iteration = record["iter"].get<double>();
    const std::string dataset = record.contains("dataset") && record["dataset"].is_string()
                                    ? record["dataset"].get<std::string>()
                                    : "";
    if (record.contains("fingerprint")) forget_if_edited(dataset, record["fingerprint"].dump());
    for (const auto& entry : record.items()) {
      if (!entry.value().is_number()) continue;
      Points& points = series_[{dataset, entry.key()}];
      const auto value = entry.value().get<double>();
      note_change(entry.key(), iteration, points.empty() ? 0 : points.back().y, value);
      points.emplace_back(iteration, value);
    }
  }

  /// One curve must not join the scores of different labels.
  void forget_if_edited(const std::string& dataset, const std::string& fingerprint) {
    const std::string before = std::exchange(fingerprints_[dataset], fingerprint);
    if (!before.empty() && before != fingerprint)
      std::erase_if(series_, [&](const auto& entry) { return entry.first.first == dataset; });
  }

  void note_change(const std::string& key, double iteration, double before, double after) {
    std::string what;
    if (key == "skipped" && after > before)
      what = fmt::format("{} skipped for a loss or gradient out of bounds", after - before);
    if (key == "returns" && after > before)
      what = fmt::format(
          "the run had diverged, and was rolled back to here with a lower learning rate (rollback {})",
          after);
    if (key == "grad_scale" && after < before)
      what = fmt::format("the gradient overflowed, and the loss scale fell to {}", after);
    if (!what.empty()) events_.push_back(fmt::format("Before iteration {}: {}.", iteration, what));
  }

  std::map<std::pair<std::string, std::string>, Points> series_;  // by data set and key
  std::map<std::string, std::string> fingerprints_;
  std::vector<std::string> events_;
};

Html guard_events(const std::vector<std::string>& events) {
  constexpr size_t kMost = 50;
  if (events.empty())
    return Html("<p>No step was skipped, and the run never had to roll back.</p>");
  const size_t first = events.size() - std::min(events.size(), kMost);
  Html items = first > 0 ? Html("<li>{} earlier events are in log.txt.</li>", first) : Html();
  for (size_t i = first; i < events.size(); ++i) items += Html("<li>{}</li>", events[i]);
  return Html("<ul>{}</ul>", items);
}

}  // namespace

Html training_section(const std::string& metrics) {
  const History history(metrics);
  if (history.empty()) return {};
  Html charts;
  const auto add = [&](const char* title, bool crops_peaks, auto accept) {
    const Chart chart{.title = title,
                      .x_name = "iteration",
                      .lines = history.lines(accept),
                      .crops_peaks = crops_peaks};
    if (!chart.lines.empty()) charts += draw_chart(chart);
  };
  using Key = const std::string&;
  add("Average precision", false,
      [](Key key) { return key.ends_with("/AP") || key == "bbox/AP50"; });
  add("Pixels", false,
      [](Key key) { return key == "semantic/mIoU" || key == "semantic/pixel_accuracy"; });
  add("Average recall", false, [](Key key) { return key.starts_with("box_proposal/AR@"); });
  add("Loss", true, [](Key key) { return key == "loss" || key == "val_loss"; });
  add("Terms of the training loss", true, [](Key key) { return key.starts_with("loss_"); });
  add("Learning rate", false, [](Key key) { return key == "lr"; });
  add("Gradient norm", true, [](Key key) { return key == "grad_norm"; });
  add("Seconds for a step", true, [](Key key) { return key == "time" || key == "data"; });
  return Html(R"(<h2>Training</h2><div class="charts">{}</div><h3>Guards</h3>{})", charts,
              guard_events(history.events()));
}

std::vector<cv::Point2d> curve_in(const std::string& metrics, const std::string& key) {
  const std::vector<Chart::Line> lines =
      History(metrics).lines([&](const std::string& own) { return own == key; });
  return lines.empty() ? Points() : lines.front().points;
}

}  // namespace goshawk
