#include "goshawk/report/pages/comparison.h"

#include <nlohmann/json.hpp>
#include "goshawk/base/text.h"
#include "goshawk/report/chart.h"
#include "goshawk/report/metrics_json.h"
#include "goshawk/report/training_section.h"

namespace goshawk {
namespace {

using Run = Comparison::Run;

struct Table {
  const char* title;
  std::vector<std::pair<std::string, std::vector<std::string>>> rows;
};

std::string headline_of(const Run& run) {
  const Scores& scores = run.record.scores.front();
  return fmt::format("{}/{}", name_of(scores.type), scores.names().front());
}

std::string cell_of(double score) {
  return score < 0 ? "" : fmt::format("{:.3f}", score);
}

/// `cells_of` gives a run's cells by row. The rows are in the order in which they first appear.
template <class Cells>
Table table_of(const char* title, std::span<const Run> runs, const Cells& cells_of) {
  Table table{.title = title};
  std::map<std::string, size_t> places;
  for (size_t column = 0; column < runs.size(); ++column) {
    for (const auto& [name, cell] : cells_of(runs[column])) {
      const auto [place, is_new] = places.try_emplace(name, table.rows.size());
      if (is_new) table.rows.emplace_back(name, runs.size());
      table.rows[place->second].second[column] = cell;
    }
  }
  return table;
}

std::array<Table, 3> tables_of(std::span<const Run> runs) {
  using Cells = std::vector<std::pair<std::string, std::string>>;
  const Table scores = table_of("Scores", runs, [](const Run& run) {
    Cells cells;
    for (const Scores& own : run.record.scores) {
      for (size_t i = 0; i < 3; ++i)
        cells.emplace_back(fmt::format("{}/{}", name_of(own.type), own.names()[i]),
                           cell_of(own.stats[i]));
    }
    if (!run.record.resampled.empty()) {
      const auto [low, high] = interval_of(run.record.resampled);
      cells.emplace(cells.begin() + 1, "its 95% interval",
                    fmt::format("{:.3f} to {:.3f}", low, high));
    }
    return cells;
  });
  const Table classes = table_of("Each class", runs, [](const Run& run) {
    Cells cells;
    for (const auto& [name, value] : run.record.scores.front().classes) {
      if (value >= 0) cells.emplace_back(name, cell_of(value));
    }
    return cells;
  });
  Table settings =
      table_of("Settings that differ", runs, [](const Run& run) { return run.settings; });
  std::erase_if(settings.rows, [](const auto& row) {
    std::set<std::string> values(row.second.begin(), row.second.end());
    values.erase("");  // a key that its release did not have
    return values.size() < 2 || row.first == "OUTPUT_DIR";
  });
  return {scores, classes, settings};
}

struct Difference {
  double value = 0;
  std::optional<Interval> interval;

  Difference(const Run& first, const Run& other)
      : value(other.record.scores.front().headline() - first.record.scores.front().headline()) {
    const ResampledScores& before = first.record.resampled;
    if (!before.empty() && before.size() == other.record.resampled.size())
      interval = interval_of_difference(before, other.record.resampled);
  }

  bool is_beyond_noise() const { return interval && (interval->low > 0 || interval->high < 0); }
};

std::string verdict_of(const Run& first, const Run& other) {
  const Difference difference(first, other);
  const std::string change = fmt::format("{} {:+.3f}", headline_of(first), difference.value);
  if (!difference.interval)
    return fmt::format(
        "{} against {}: {}. Its noise is measured only for the box AP and the mIoU, on {} images or more.",
        other.name, first.name, change, kLeastResampledImages);
  const char* const beyond = difference.value > 0 ? "is better than" : "is worse than";
  return fmt::format(
      "{} {} {}: {}, with a 95% interval from {:+.3f} to {:+.3f}. That is {} the noise of these images.",
      other.name, difference.is_beyond_noise() ? beyond : "cannot be told from", first.name, change,
      difference.interval->low, difference.interval->high,
      difference.is_beyond_noise() ? "more than" : "within");
}

std::string text_of(const Table& table, std::span<const Run> runs) {
  auto rows = table.rows;
  rows.emplace(rows.begin(), table.title, std::vector<std::string>());
  for (const Run& run : runs) rows.front().second.push_back(run.name);
  std::vector<size_t> widths(runs.size() + 1);
  for (auto& [name, cells] : rows) {
    cells.insert(cells.begin(), name);
    for (size_t i = 0; std::string& cell : cells) {
      cell = excerpt(cell);
      widths[i] = std::max(widths[i], cell.size());
      ++i;
    }
  }
  std::string text;
  for (const auto& [name, cells] : rows) {
    text += fmt::format("{:<{}}", cells.front(), widths.front());
    for (size_t i = 1; i < cells.size(); ++i) text += fmt::format("  {:>{}}", cells[i], widths[i]);
    text += '\n';
  }
  return text + '\n';
}

Html html_of(const Table& table, std::span<const Run> runs) {
  Html rows("<tr><th></th>");
  for (const Run& run : runs) rows += Html("<td><b>{}</b></td>", run.name);
  for (const auto& [name, cells] : table.rows) {
    rows += Html("</tr><tr><th>{}</th>", name);
    for (const std::string& cell : cells) rows += Html("<td>{}</td>", cell);
  }
  return Html(R"(<h2>{}</h2><div class="wide"><table class="text">{}</tr></table></div>)",
              table.title, rows);
}

Html curves_of(std::span<const Run> runs) {
  Html charts;
  const std::string headline = headline_of(runs.front());
  for (const auto& [key, title] :
       {std::pair(headline, headline + " on each run's own validation set"),
        {"loss", "Training loss"},
        {"val_loss", "Validation loss"},
        {"lr", "Learning rate"}}) {
    Chart chart{.title = title, .x_name = "iteration", .crops_peaks = key == "loss"};
    bool has_points = false;
    for (const Run& run : runs) {
      chart.lines.push_back({.name = run.name, .points = curve_in(run.metrics, key)});
      has_points = has_points || !chart.lines.back().points.empty();
    }
    if (has_points) charts += draw_chart(chart);
  }
  return Html(R"(<h2>Curves</h2><div class="charts">{}</div>)", charts);
}

std::vector<std::string> sentences_of(const Comparison& comparison) {
  std::vector<std::string> sentences;
  for (const Run& run : comparison.runs | std::views::drop(1))
    sentences.push_back(verdict_of(comparison.runs.front(), run));
  sentences.insert(sentences.end(), comparison.warnings.begin(), comparison.warnings.end());
  return sentences;
}

}  // namespace

std::string comparison_text(const Comparison& comparison) {
  std::string text = fmt::format("On {}\n\n", excerpt(comparison.runs.front().record.dataset));
  for (const Table& table : tables_of(comparison.runs)) {
    if (!table.rows.empty()) text += text_of(table, comparison.runs);
  }
  for (const std::string& sentence : sentences_of(comparison)) text += sentence + '\n';
  return comparison.page.empty() ? text : fmt::format("{}The page is {}\n", text, comparison.page);
}

std::string comparison_json(const Comparison& comparison) {
  using Json = nlohmann::ordered_json;
  Json runs = Json::array();
  for (const Run& run : comparison.runs) {
    Json entry = {{"name", run.name}, {"scores", Json::parse(scores_json(run.record))}};
    if (const Difference difference(comparison.runs.front(), run); !runs.empty()) {
      entry["difference"] = difference.value;
      if (const auto interval = difference.interval)
        entry["interval"] = {interval->low, interval->high};
      entry["beyond_noise"] = difference.is_beyond_noise();
    }
    runs.push_back(entry);
  }
  Json settings = Json::object();
  for (const Table table = tables_of(comparison.runs).back();
       const auto& [key, values] : table.rows)
    settings[key] = values;
  const Json whole = {{"dataset", comparison.runs.front().record.dataset},
                      {"runs", runs},
                      {"settings", settings},
                      {"warnings", comparison.warnings},
                      {"page", comparison.page}};
  return whole.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Html comparison_page(const Comparison& comparison) {
  Html page("<title>Comparison of runs</title><h1>Comparison on {}</h1>",
            comparison.runs.front().record.dataset);
  for (const std::string& sentence : sentences_of(comparison)) page += Html("<p>{}</p>", sentence);
  page += Html(
      R"(<p class="note">The intervals come from resampling the images. They leave out how much two runs differ by their seeds alone.</p>)");
  const auto [scores, classes, settings] = tables_of(comparison.runs);
  return Html("{}{}{}{}{}", page, html_of(scores, comparison.runs),
              html_of(classes, comparison.runs), curves_of(comparison.runs),
              html_of(settings, comparison.runs));
}

}  // namespace goshawk
