#include "goshawk/report/score_parts.h"

#include <algorithm>
#include <numeric>

namespace goshawk {

namespace {

Html matrix_cell(double count, double total, bool is_right, bool in_per_cent) {
  const double shown = in_per_cent && count > 0 ? std::round(100 * count / total) : count;
  if (shown == 0) return Html("<td></td>");
  return Html(R"html(<td style="background:rgba({},{:.2f})">{}</td>)html",
              is_right ? "0,158,115" : "213,94,0", 0.1 + 0.6 * count / total, shown);
}

}  // namespace

Html score_text(double score) {
  return score < 0 ? Html("&ndash;") : Html("{:.3f}", score);
}

const std::string& class_name(const ValidationRecord& record, int category) {
  return record.scores.front().classes[category].name;
}

Html tile(const Html& value, const std::string& name) {
  return Html("<div><b>{}</b>{}</div>", value, name);
}

Html tiles_of(const Scores& scores) {
  Html tiles;
  for (size_t i = 0; const std::string& name : scores.names())
    tiles += tile(score_text(scores.stats[i++]), name);
  return Html(R"(<div class="tiles">{}</div>)", tiles);
}

Html interval_note(const ValidationRecord& record) {
  if (record.resampled.empty()) return {};
  const auto [low, high] = interval_of(record.resampled);
  return Html(
      "<p>On other images of this kind, the {} would probably be <b>from {:.3f} to {:.3f}</b>. That is its 95% bootstrap interval over the images.</p>",
      record.scores.front().names().front(), low, high);
}

Html bar_cell(double score) {
  return Html(R"(<td><span class="bar"><i style="width:{:.0f}%"></i></span>{}</td>)",
              100 * std::max(score, 0.0), score_text(score));
}

std::vector<int> classes_to_draw(std::span<const int64_t> sizes) {
  constexpr size_t kMost = 18;
  std::vector<int> categories(sizes.size());
  std::iota(categories.begin(), categories.end(), 0);
  std::ranges::stable_sort(categories, std::greater(),
                           [&](int category) { return sizes[category]; });
  categories.resize(std::min(categories.size(), kMost));
  std::ranges::sort(categories);
  return categories;
}

Html confusion_matrix(const ValidationRecord& record, const Confusion& confusion,
                      std::span<const int> drawn) {
  std::vector<std::string> names;
  for (const int category : drawn) names.push_back(class_name(record, category));
  if (drawn.size() < record.scores.front().classes.size()) names.emplace_back("(other classes)");
  names.emplace_back("(nothing)");
  const auto place_of = [&](int category) -> size_t {
    return category == Diagnosis::kNothing ? names.size() - 1
                                           : std::ranges::find(drawn, category) - drawn.begin();
  };
  std::vector counts(names.size(), std::vector<double>(names.size()));
  for (const auto& [pair, count] : confusion.counts)
    counts[place_of(pair.first)][place_of(pair.second)] += static_cast<double>(count);

  Html head;
  Html rows;
  for (size_t row = 0; row < names.size(); ++row) {
    const double total = std::accumulate(counts[row].begin(), counts[row].end(), 0.0);
    Html cells;
    for (size_t column = 0; const double count : counts[row])
      cells += matrix_cell(count, total, row == column++, confusion.in_per_cent);
    head += Html("<th><span>{}</span></th>", names[row]);
    if (!confusion.in_per_cent || total > 0)
      rows += Html("<tr><th>{}</th>{}</tr>", names[row], cells);
  }
  return Html(
      R"(<h3>Confusion</h3><p class="note">{} A row is what was labelled, and a column what was detected.</p><div class="wide"><table class="matrix"><tr><th></th>{}</tr>{}</table></div>)",
      confusion.note, head, rows);
}

Html worst_images(const ValidationRecord& record) {
  if (record.worst_images.empty()) return {};
  Html figures;
  for (const WorstImage& image : record.worst_images) {
    figures += Html(
        R"(<figure class="pair"><figcaption><span title="{}">{}</span><span class="note"> {}</span></figcaption>{}{}</figure>)",
        image.file, std::filesystem::path(image.file).filename().string(), image.errors,
        embedded_picture(image.labelled, "its labels"),
        embedded_picture(image.detected, "its detections"));
  }
  return Html(
      R"(<h3>The worst images</h3><p class="note">The labels on the left, and the detections on the right. It is often a label that is wrong or missing.</p>{})",
      figures);
}

}  // namespace goshawk
