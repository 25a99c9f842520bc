#pragma once

#include <filesystem>
#include <span>

#include "goshawk/report/records.h"

namespace goshawk {

/// A name and a value.
using Fact = std::pair<std::string, std::string>;

/// report.html: one file with no script, and nothing to fetch.
class RunReport {
 public:
  /// With an empty path nothing is written.
  RunReport(std::filesystem::path path, std::vector<Fact> facts)
      : path_(std::move(path)), facts_(std::move(facts)) {}

  /// Replaces the file. `metrics` is the text of metrics.jsonl. A failure is only a warning.
  void write(const std::string& metrics, std::span<const ValidationRecord> validations) const;

 private:
  std::filesystem::path path_;
  std::vector<Fact> facts_;
};

}  // namespace goshawk
