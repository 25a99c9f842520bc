#pragma once

#include <span>

#include "goshawk/base/output_folder.h"
#include "goshawk/report/records.h"

namespace goshawk {

/// A name and a value.
using Fact = std::pair<std::string, std::string>;

/// report.html: one file with no script, and nothing to fetch.
class RunReport {
 public:
  /// One that writes nothing.
  RunReport() = default;

  /// Keeps a pointer to `folder`.
  RunReport(OutputFolder& folder, fs::path name, std::vector<Fact> facts)
      : folder_(&folder), name_(std::move(name)), facts_(std::move(facts)) {}

  /// Replaces the file. `metrics` is the text of metrics.jsonl. A failure is only a warning.
  void write(const std::string& metrics, std::span<const ValidationRecord> validations) const;

 private:
  OutputFolder* folder_ = nullptr;
  fs::path name_;
  std::vector<Fact> facts_;
};

}  // namespace goshawk
