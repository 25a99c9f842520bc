#pragma once

#include "goshawk/config/config.h"
#include "goshawk/report/dataset_report.h"

namespace goshawk {

class TrainedModel;

struct CheckingJob {
  Config config;
  std::string path;     // or a catalog name
  std::string sheet;    // where the contact sheet goes; empty for nowhere
  std::string convert;  // "coco", "yolo", or empty
  std::string output;   // the folder for that, and for what a model ranks
  const TrainedModel* model = nullptr;
  std::vector<std::filesystem::path> unlabelled;  // images and folders for it to rank
};

/// The config with which to check data for a model: its own, and its choice of classes.
Config config_for_checking(const TrainedModel& model);

/// What `check_dataset` does: reports on every split at the path. If training would refuse one,
/// nothing is converted.
DatasetReport run_checking(const CheckingJob& job);

/// Throws DataError if training would refuse a split of the job's report.
void require_usable(const DatasetReport& report, const CheckingJob& job);

}  // namespace goshawk
