#pragma once

#include "goshawk/report/html.h"
#include "goshawk/report/records.h"

namespace goshawk {

/// Runs that have been scored on one set. Each later one is compared with the first.
struct Comparison {
  struct Run {
    std::string name;
    ValidationRecord record;
    std::map<std::string, std::string> settings;
    std::string metrics;  // the text of its metrics.jsonl, if it has one
  };

  std::vector<Run> runs;
  std::vector<std::string> warnings;
  std::string page;  // where that is, once it is written
};

std::string comparison_text(const Comparison& comparison);
std::string comparison_json(const Comparison& comparison);
Html comparison_page(const Comparison& comparison);

}  // namespace goshawk
