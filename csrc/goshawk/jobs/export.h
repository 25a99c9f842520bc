#pragma once

#include <array>
#include <filesystem>
#include <string>

#include "goshawk/config/config.h"
#include "goshawk/engine/checkpoints/checkpoint_folder.h"
#include "goshawk/export/onnx_options.h"

namespace goshawk {

constexpr std::array<std::string_view, 6> kExportFormats = {
    "onnx", "safetensors", "pth", "maskrcnn-benchmark", "detectron2", "torchvision"};

struct ExportJob {
  /// "onnx", "safetensors", a framework's name, or "pth" for the framework whose conventions the
  /// model has.
  std::string format;
  std::filesystem::path output;
  OnnxOptions onnx;
};

/// What export_net does. An export for detectron2 has its config beside it, ending in .yaml.
void run_export(const ExportJob& job, const SavedCheckpoint& saved, const Config& config);

}  // namespace goshawk
