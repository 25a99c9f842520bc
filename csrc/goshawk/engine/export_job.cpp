#include "goshawk/engine/export_job.h"

#include "goshawk/base/files.h"
#include "goshawk/base/log.h"
#include "goshawk/base/output_folder.h"
#include "goshawk/base/text.h"
#include "goshawk/engine/pretrained.h"
#include "goshawk/modeling/batch_norm.h"
#include "goshawk/weights/foreign.h"
#include "goshawk/weights/moved_layers.h"
#include "goshawk/weights/torch_file.h"

namespace goshawk {
namespace {

/// Has each batch norm give the same result with the framework's epsilon as it does with its own.
void move_epsilon(NamedTensors& tensors, const ModelOptions& model) {
  const double theirs = model.conventions == Conventions::kMaskRcnnBenchmark ? 0 : kUsualEpsilon;
  for (auto& [name, tensor] : tensors) {
    if (!name.ends_with(".running_var")) continue;
    const std::string& norm =
        name.starts_with("backbone.body.stem.") ? model.resnet.stem : model.resnet.block;
    const bool trained = name.starts_with("backbone.body.") && norm.ends_with("WithBatchNorm");
    tensor = tensor + ((trained ? BatchNorm::kEpsilon : model.frozen_norm_epsilon) - theirs);
  }
}

void require_place_in_maskrcnn_benchmark(const ModelOptions& model) {
  if (model.has_basic_blocks()) throw InputError("it has no {}", model.body);
  if (model.fpn.frozen_norm || model.box_head.frozen_norm || model.mask_head.frozen_norm ||
      model.dense.tower_norm || model.rpn.convs > 1)
    throw InputError("it has no such norms in the heads, and only one convolution in the RPN");
}

NamedTensors tensors_for_python(const SavedCheckpoint& saved, const ModelOptions& model) {
  NamedTensors tensors = saved.content.model;
  move_epsilon(tensors, model);
  try {
    if (model.conventions != Conventions::kMaskRcnnBenchmark) {
      if (!model.has_pyramid()) throw InputError("only models with a pyramid are exported to it");
      return export_weights(std::move(tensors), model.conventions);
    }
    require_place_in_maskrcnn_benchmark(model);
    if (model.masks && model.mask_head.shares_box_extractor) name_shared_extractor(tensors, "mask");
    if (model.keypoints && model.keypoint_head.shares_box_extractor)
      name_shared_extractor(tensors, "keypoint");
    return tensors;
  } catch (const InputError& error) {
    throw InputError(
        "{} cannot load the model of {}: {}.\nUse --format safetensors. To export to detectron2 or torchvision, train with that name as MODEL.CONVENTIONS.",
        model.framework, saved.file.string(), error.what());
  }
}

void log_settings(const Config& config, const std::string& place,
                  std::initializer_list<const char*> keys) {
  std::string settings;
  const auto values = values_in(to_yaml(config));
  for (const char* key : keys) settings += fmt::format("\n{}: {}", key, values.at(key));
  log::info("The file holds only tensors. Build the model in {} as it was here, with:{}", place,
            settings);
}

void write_for_python(const std::string& format, const fs::path& file, const SavedCheckpoint& saved,
                      const Config& config) {
  if (config.model.segments()) {
    if (format != "pth")
      throw InputError(
          "{} has no {}.\nUse --format pth for its original code, or --format safetensors.", format,
          config.model.body);
    write_torch_file(file, saved.content.model, "");
    log_settings(config, "the code that loads it",
                 {"INPUT.TO_BGR255", "INPUT.PIXEL_MEAN", "INPUT.PIXEL_STD"});
    return;
  }
  const std::string& framework = config.model.framework;
  if (format != "pth" && format != framework) {
    throw InputError(
        "{0} follows the conventions of {1}, and would give other boxes in {2}.\nUse --format {1}, or fine-tune it with MODEL.CONVENTIONS {2}.",
        saved.file.string(), framework, format);
  }
  write_torch_file(file, tensors_for_python(saved, config.model),
                   config.model.conventions == Conventions::kTorchvision ? "" : "model");
  log_settings(
      config, framework,
      {"MODEL.BACKBONE.CONV_BODY", "MODEL.RESNETS.STRIDE_IN_1X1", "INPUT.TO_BGR255",
       "INPUT.PIXEL_MEAN", "INPUT.PIXEL_STD", "INPUT.MIN_SIZE_TEST", "INPUT.MAX_SIZE_TEST"});
}

}  // namespace

void run_export(const ExportJob& job) {
  SavedCheckpoint saved = read_weights(job.checkpoint, "--ckpt");
  OutputFolder folder(job.output.parent_path(), "export", "Choose another --output.");
  folder.protect(saved.file);
  if (!job.output.has_filename() || is_folder(job.output))
    throw InputError("--output is {}, which is a folder.\nGive a file's name.",
                     job.output.string());
  folder.require_writable(job.output.filename());
  if (is_reserved_by_run(job.output))
    throw InputError(
        "--output is {}, which the run in that folder would take for a checkpoint of its own.\nChoose another name.",
        job.output.string());
  const Config config = config_of(saved);
  make_folder(fs::absolute(job.output).parent_path());
  folder.write_with(job.output.filename(), [&](const fs::path& file) {
    if (job.format == "safetensors") {
      save_checkpoint(file, for_prediction(saved.content, to_yaml(config)));
    } else {
      write_for_python(job.format, file, saved, config);
    }
  });
  log::info("Wrote {}", job.output.string());
}

}  // namespace goshawk
