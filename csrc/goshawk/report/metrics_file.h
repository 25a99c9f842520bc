#pragma once

#include <filesystem>
#include <fstream>
#include <set>

#include "goshawk/report/records.h"

namespace goshawk {

/// metrics.jsonl: a line for each update and each validation, written as it happens.
class MetricsFile {
 public:
  /// Continues the file of a run that resumes after `done` updates. Lines of later updates, which
  /// are about to be made again, are dropped, as is a line that was cut short.
  MetricsFile(std::filesystem::path path, int64_t done);

  void add(const UpdateRecord& update);

  /// Adds nothing if the file has this validation already.
  void add(int64_t iteration, const ValidationRecord& validation);

  bool has_validation(int64_t iteration, const std::string& dataset) const {
    return validations_.contains({iteration, dataset});
  }

 private:
  void append(const std::string& line);

  std::filesystem::path path_;
  std::ofstream stream_;
  std::set<std::pair<int64_t, std::string>> validations_;
};

/// metrics.json: the scores as "bbox/AP", ..., and those of each class as "bbox/AP/<name>".
void write_scores(const std::filesystem::path& path, const ValidationRecord& validation);

}  // namespace goshawk
