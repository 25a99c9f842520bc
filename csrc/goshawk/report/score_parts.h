#pragma once

#include <span>
#include "goshawk/report/html.h"
#include "goshawk/report/records.h"

namespace goshawk {

// What the tasks' sections of the report share.

Html score_text(double score);
const std::string& class_name(const ValidationRecord& record, int category);
Html tile(const Html& value, const std::string& name);
Html tiles_of(const Scores& scores);
/// A paragraph on the headline score's bootstrap interval, if it has one.
Html interval_note(const ValidationRecord& record);
Html bar_cell(double score);

/// The largest few, in the data set's order.
std::vector<int> classes_to_draw(std::span<const int64_t> sizes);

/// Counts by labelled and predicted category.
struct Confusion {
  const std::map<std::pair<int, int>, int64_t>& counts;
  const char* note;
  bool in_per_cent = false;  // of each row, and empty rows are left out
};

Html confusion_matrix(const ValidationRecord& record, const Confusion& confusion,
                      std::span<const int> drawn);
Html worst_images(const ValidationRecord& record);

}  // namespace goshawk
