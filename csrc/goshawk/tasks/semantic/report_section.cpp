#include "goshawk/tasks/semantic/report_section.h"
#include <numeric>
#include "goshawk/report/score_parts.h"

namespace goshawk {

Html label_map_section(const ValidationRecord& record) {
  const Scores& scores = record.scores.front();
  std::vector<int64_t> pixels(scores.classes.size());
  for (const auto& [pair, count] : record.pixel_counts) pixels[pair.first] += count;
  const double all = std::max(std::accumulate(pixels.begin(), pixels.end(), 0.0), 1.0);

  Html rows;
  for (size_t i = 0; i < pixels.size(); ++i) {
    const auto& [name, iou] = scores.classes[i];
    if (iou >= 0)
      rows += Html("<tr><th>{}</th><td>{:.2f}%</td>{}</tr>", name,
                   100 * static_cast<double>(pixels[i]) / all, bar_cell(iou));
  }
  std::vector<int> drawn = classes_to_draw(pixels);
  std::erase_if(drawn, [&](int category) { return scores.classes[category].value < 0; });
  return Html(
      R"({}{}<p class="note">The mIoU and the table have the classes that are labelled or found in this set. mIoU_all counts the others as 0.</p><h3>Classes</h3><div class="wide"><table><tr><th>Class</th><th>Labelled pixels</th><th>IoU</th></tr>{}</table></div>{}{})",
      tiles_of(scores), interval_note(record), rows,
      confusion_matrix(record,
                       {.counts = record.pixel_counts,
                        .note = "In per cent of a row's pixels.",
                        .in_per_cent = true},
                       drawn),
      worst_images(record));
}

}  // namespace goshawk
