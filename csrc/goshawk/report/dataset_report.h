#pragma once

#include "goshawk/annotations/dataset.h"

namespace goshawk {

/// "50 images (2 without objects), 380 objects, 5 crowd regions (1%)".
std::string dataset_summary(const Dataset& dataset);

/// "no objects of: toaster, hair drier", with a line break before it, or nothing.
std::string empty_categories_line(const Dataset& dataset);

/// How the objects, at the size at which the network sees them, compare with its anchors.
struct AnchorFit {
  struct Level {
    double size = 0;
    int64_t objects = 0;  // that are nearer to this size than to any other
  };

  /// An object counts as unfit if no anchor, even centred on it, reaches this IoU.
  static constexpr double kLeastIou = 0.3;

  std::vector<Level> levels;
  int64_t too_small = 0;
  int64_t too_large = 0;
  int64_t too_thin = 0;
};

/// What `check_dataset` finds at a path.
struct DatasetReport {
  struct Split {
    Dataset dataset;
    int64_t images = 0;  // these three as read
    int64_t annotations = 0;
    std::vector<std::string> categories;
    std::string error;  // why training would refuse it
  };

  struct Conversion {
    std::vector<std::string> files;  // those to give as a data set; none if nothing was converted
    Problems losses;
  };

  std::vector<Split> splits;
  AnchorFit anchors;
  std::vector<std::string> warnings;
  std::string contact_sheet;
  Conversion conversion;
  std::string label_mistakes;  // these two pages, if a model has ranked them
  std::string to_label;
};

std::string report_text(const DatasetReport& report);
std::string report_json(const DatasetReport& report);

}  // namespace goshawk
