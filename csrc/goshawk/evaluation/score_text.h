#pragma once

#include <string>

#include "goshawk/evaluation/voc_scores.h"

namespace goshawk {

/// For people: the task, its figures to four decimals, and the AP of each class that has objects.
std::string score_table(const Scores& scores);

/// As maskrcnn-benchmark writes it: "mAP: 0.1234", and a line for each class that has objects.
/// The devkit's figure follows on a last line.
std::string score_table(const VocScores& scores);

/// For scripts: {"task": ..., "max_detections": ..., "stats": [...], "per_class": {name: AP, ...}}.
std::string score_json(const Scores& scores);

}  // namespace goshawk
