#include "goshawk/report/prelabels/prediction_tables.h"

namespace goshawk {

PredictionTables::PredictionTables(std::vector<Category> classes, const Columns& columns)
    : classes_(std::move(classes)), columns_(columns) {
  for (Csv* table : {&detections_, &counts_}) {
    table->text("file");
    if (columns.page) table->text("page");
    if (columns.frame) table->text("frame");
  }
  for (const char* name : {"class", "score", "x", "y", "width", "height"}) detections_.text(name);
  if (columns.area) detections_.text("area");
  detections_.end_row();
  for (const Category& category : classes_) counts_.text(category.name);
  counts_.text("total").end_row();
}

void PredictionTables::add(const PredictionsFile::Picture& picture,
                           std::span<const Result> results) {
  std::vector<int> counts(classes_.size());
  for (const Result& result : results) {
    ++counts[result.category];
    start_row(detections_, picture).text(classes_[result.category].name).number(result.score, 4);
    const Rect box = result.bounds();
    for (const double value : {box.x, box.y, box.width, box.height}) detections_.number(value, 2);
    if (const std::optional<Rle>& mask = result.mask; columns_.area)
      detections_.number(mask ? static_cast<double>(area_of(*mask)) : 0);
    detections_.end_row();
  }
  start_row(counts_, picture);
  for (const int count : counts) counts_.number(count);
  counts_.number(static_cast<double>(results.size())).end_row();
}

Csv& PredictionTables::start_row(Csv& table, const PredictionsFile::Picture& picture) const {
  table.text(picture.file.string());
  for (const auto& [is_shown, index] :
       {std::pair(columns_.page, picture.page), {columns_.frame, picture.frame}}) {
    if (is_shown) index ? table.number(static_cast<double>(*index)) : table.blank();
  }
  return table;
}

}  // namespace goshawk
