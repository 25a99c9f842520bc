#pragma once

#include "goshawk/config/config.h"
#include "goshawk/engine/checkpoint_folder.h"
#include "goshawk/engine/export_job.h"

namespace goshawk {

/// What is written for a Python framework.
struct PythonExport {
  NamedTensors tensors;
  std::string wrapper;  // the entry that holds them, if any
  std::string config;   // only for detectron2
  std::string notes;    // for the log
};

/// Throws InputError if the job's framework cannot build the model, or would give other results.
PythonExport for_python(const ExportJob& job, const SavedCheckpoint& saved, const Config& config);

}  // namespace goshawk
