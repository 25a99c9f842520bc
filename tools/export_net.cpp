#include "config_arguments.h"
#include "goshawk/base/log.h"
#include "goshawk/jobs/export.h"
#include "goshawk/jobs/setup/pretrained.h"

int main(int argc, char** argv) {
  using namespace goshawk;
  return run_program([&] {
    CLI::App app(
        "Writes a model as ONNX, for a Python framework, or without the state of training.",
        "export_net");
    std::string checkpoint;
    ExportJob job;
    app.add_option("--ckpt", checkpoint, "A checkpoint, or the OUTPUT_DIR of a run")
        ->required()
        ->type_name("PATH");
    app.add_option("--format", job.format,
                   "pth is the framework whose conventions the model follows")
        ->required()
        ->check(
            CLI::IsMember(std::vector<std::string>(kExportFormats.begin(), kExportFormats.end())));
    app.add_option("--output", job.output, "The file to write")->required()->type_name("FILE");
    std::vector<int> size;
    app.add_option("--size", size,
                   "For ONNX: the input's height and width, which makes every shape static")
        ->delimiter('x')
        ->expected(2)
        ->allow_extra_args(false)
        ->check(CLI::PositiveNumber.description(""))
        ->option_text("HxW");
    app.add_flag("--half", job.onnx.half_weights, "For ONNX: store the weights as float16");
    app.add_flag("--paste-masks", job.onnx.pastes_masks,
                 "For ONNX: give masks at the input's size");
    const ConfigArguments config(app, ConfigArguments::File::kOptional);
    app.usage(
        "Usage: export_net --ckpt PATH --format FORMAT --output FILE [OPTIONS] [KEY VALUE ...]");
    app.footer("KEY VALUE pairs override the model's settings: INPUT.MIN_SIZE_TEST 600");
    if (!parse_arguments(app, argc, argv,
                         {"--ckpt outputs/pets --format onnx --output pets.onnx",
                          "--ckpt outputs/pets --format onnx --size 480x640 --output fixed.onnx",
                          "--ckpt outputs/pets --format pth --output pets.pth"}))
      return 0;
    if (!size.empty()) std::tie(job.onnx.height, job.onnx.width) = std::pair(size[0], size[1]);
    log::use_standard_output();
    const SavedCheckpoint weights = read_weights(checkpoint, "--ckpt");
    run_export(job, weights, config_of(weights, config.file(), config.overrides()));
    return 0;
  });
}
