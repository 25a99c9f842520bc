#include "goshawk/jobs/export.h"

#include "goshawk/base/files.h"
#include "goshawk/base/log.h"
#include "goshawk/base/output_folder.h"
#include "goshawk/export/onnx_export.h"
#include "goshawk/families/table.h"
#include "goshawk/jobs/setup/build_network.h"
#include "goshawk/jobs/setup/class_names.h"
#include "goshawk/jobs/setup/pretrained.h"
#include "goshawk/weights/detectron2/config_file.h"
#include "goshawk/weights/formats/torch_file.h"

namespace goshawk {
namespace {

/// detectron2 chooses its reader by the extension.
void require_name_for_detectron2(const fs::path& output) {
  for (const char* extension : {".yaml", ".pkl", ".pyth"}) {
    if (has_extension(output, extension))
      throw InputError(
          "--output is {}, which detectron2 would not take for a file of torch.save.\nEnd it in .pth; the config goes beside it.",
          output.string());
  }
}

ExportedWeights for_python(const ExportJob& job, const SavedCheckpoint& saved,
                           const Config& config) {
  const Family& family = family_of(config);
  const ExportRequest request{.tensors = saved.content.model,
                              .classes = saved.content.classes,
                              .source = saved.file,
                              .format = job.format,
                              .output = job.output};
  if (auto exported = family.export_weights(request, config)) return std::move(*exported);
  throw InputError(
      "--format is {}, but no Python framework can load the {} model of {}.\nUse --format safetensors.",
      job.format, family.model_name(config), saved.file.string());
}

std::string as_onnx(const OnnxOptions& options, const SavedCheckpoint& saved, Config config) {
  constexpr int kMostSide = 16384;
  if ((options.height != 0 || options.width != 0) &&
      (std::min(options.height, options.width) < 1 ||
       std::max(options.height, options.width) > kMostSide))
    throw InputError("--size is {}x{}.\nGive a height and a width from 1 to {}.", options.height,
                     options.width, kMostSide);
  if (const TestAugmentationOptions& more = config.input.test_augmentation; more.on()) {
    const char* const key = more.enabled ? "TEST.BBOX_AUG.ENABLED" : "TEST.MULTI_SCALE";
    throw InputError("{} is True, but test-time augmentation is not exported.\nAdd {} False.",
                     config.cite(key), key);
  }
  config.model.dtype = "float32";
  config.model.dtype_is_auto = false;
  const Network network =
      build_network(config, at::kCPU, classes_for_prediction(config, saved.content.classes),
                    InitialWeights::kToBeLoaded);
  load_weights(network, config, saved, WeightUse::kWholeModel);
  return export_onnx(network, options);
}

void warn_of_tiles(const Config& config) {
  if (config.input.tile_side == 0) return;
  log::warn(
      "This model predicts in tiles of {} pixels, and its sizes are those of one tile. The exported one sees what you give it, so cut and merge the tiles as examples/run_onnx.py does.",
      config.input.tile_side);
}

}  // namespace

void run_export(const ExportJob& job, const SavedCheckpoint& saved, const Config& config) {
  OutputFolder folder(job.output.parent_path(), "export", "Choose another --output.");
  if (job.format != "onnx" && job.onnx != OnnxOptions())
    throw InputError(
        "--size, --half and --paste-masks are for ONNX, but --format is {}.\nLeave them out.",
        job.format);
  folder.protect(saved.file);
  if (!has_extension(saved.file, ".safetensors")) {
    for (const fs::path& file : detectron2::config_files_of(saved.file)) folder.protect(file);
  }
  if (!job.output.has_filename() || is_folder(job.output))
    throw InputError("--output is {}, which is a folder.\nGive a file's name.",
                     job.output.string());
  const fs::path name = job.output.filename();
  folder.require_writable(name);
  if (is_reserved_by_run(job.output))
    throw InputError(
        "--output is {}, which the run in that folder would take for a checkpoint of its own.\nChoose another name.",
        job.output.string());
  make_folder(fs::absolute(job.output).parent_path());
  if (job.format == "onnx") {
    folder.write(name, as_onnx(job.onnx, saved, config));
    log::info("Wrote {}", job.output.string());
    warn_of_tiles(config);
    return;
  }
  if (job.format == "safetensors") {
    folder.write_with(name, [&](const fs::path& file) {
      save_checkpoint(file, for_prediction(saved.content, to_yaml(config)));
    });
    log::info("Wrote {}", job.output.string());
    return;
  }
  const ExportedWeights result = for_python(job, saved, config);
  const fs::path config_name = detectron2::config_files_of(name).front();
  if (!result.config.empty()) {
    require_name_for_detectron2(job.output);
    folder.require_writable(config_name);
  }
  folder.write_with(name, [&](const fs::path& file) {
    write_torch_file(file, result.tensors, result.wrapper, result.more_entries);
  });
  log::info("Wrote {}", job.output.string());
  if (!result.config.empty()) {
    folder.write(config_name, result.config);
    log::info("Wrote {}", (folder.path() / config_name).string());
  }
  log::info("{}", result.notes);
  for (const auto& [key, value] : values_in(to_yaml(config))) {
    if (key.ends_with(".BOX_VOTING") && value != "0")
      log::warn(
          "The other framework has no box voting. It gives the boxes that Goshawk gives with {} 0.",
          key);
  }
  warn_of_tiles(config);
}

}  // namespace goshawk
