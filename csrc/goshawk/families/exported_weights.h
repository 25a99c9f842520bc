#pragma once

#include <filesystem>

#include "goshawk/annotations/dataset.h"
#include "goshawk/structures/parameters.h"

namespace goshawk {

/// A whole model, to be written for a Python framework.
struct ExportRequest {
  NamedTensors tensors;
  std::vector<Category> classes;  // empty if the weights name none
  std::filesystem::path source;   // the file that they were read from
  /// A framework's name, or "pth" for the framework whose conventions the model has.
  std::string format;
  std::filesystem::path output;
};

/// What is written for it.
struct ExportedWeights {
  NamedTensors tensors;
  std::string wrapper;              // the entry that holds them, if any
  std::string more_entries = "{}";  // beside it, as a JSON object
  std::string config;               // only for detectron2
  std::string notes;                // for the log
};

}  // namespace goshawk
