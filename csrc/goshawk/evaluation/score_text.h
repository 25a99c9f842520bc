#pragma once

#include <string>

#include "goshawk/evaluation/error_split.h"
#include "goshawk/evaluation/voc_scores.h"

namespace goshawk {

/// For people: the task, its figures to four decimals, and the AP of each class that has objects.
std::string score_table(const Scores& scores);

/// As maskrcnn-benchmark writes it: "mAP: 0.1234", and a line for each class that has objects.
/// The devkit's figure follows on a last line.
std::string score_table(const VocScores& scores);

/// For scripts: {"task": ..., "max_detections": ..., "stats": [...], "per_class": {name: AP, ...}}.
std::string score_json(const Scores& scores);

/// A line for each kind of error, and the same as {"wrong_class": ..., ...}.
std::string score_table(const ErrorSplit& split);
std::string score_json(const ErrorSplit& split);

}  // namespace goshawk
