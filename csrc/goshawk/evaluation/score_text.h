#pragma once

#include <string>

#include "goshawk/evaluation/coco_scores.h"

namespace goshawk {

/// For people: the task, its figures to four decimals, and the AP of each class that has objects.
std::string score_table(const CocoScores& scores);

/// For scripts: {"task": ..., "stats": [...], "per_class": {name: AP, ...}}.
std::string score_json(const CocoScores& scores);

}  // namespace goshawk
