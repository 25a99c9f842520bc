#pragma once

#include <filesystem>
#include <map>

#include "goshawk/report/event_file.h"

namespace goshawk {

/// metrics.jsonl: a line for each update and each validation, written as it happens. Lines that a
/// full disk refuses wait in memory until it takes them. TensorBoard gets the same numbers, in a
/// folder beside it.
class MetricsFile {
 public:
  /// Keeps the file's lines of the first `done` updates. With an empty path nothing is written.
  MetricsFile(std::filesystem::path path, int64_t done);

  /// Forgets what came after that update.
  void drop_after(int64_t done);

  void add(const UpdateRecord& update);

  /// Does nothing if there is a line for that iteration and data set.
  void add(int64_t iteration, const ValidationRecord& validation);

  /// The data set's headline score at each iteration at which it was validated.
  const std::map<int64_t, double>& main_scores(const std::string& dataset) {
    return main_scores_[dataset];
  }

  /// All its lines.
  std::string text() const;

  /// Has the lines so far outlast a power cut, as far as the disk takes them.
  void sync();

  /// Throws std::system_error if lines are still waiting, and cannot be written.
  void flush();

 private:
  std::string written_text() const;
  void append(const std::string& line);

  std::filesystem::path path_;
  EventFile events_;
  uintmax_t written_ = 0;  // bytes of whole lines
  std::string waiting_;
  std::map<std::string, std::map<int64_t, double>> main_scores_;
};

/// Writes metrics.json: the figures, and then the AP or IoU of each class.
void write_scores(const std::filesystem::path& path, const ValidationRecord& validation);

}  // namespace goshawk
