#include "command_line.h"
#include "goshawk/base/files.h"
#include "goshawk/base/log.h"
#include "goshawk/jobs/prediction.h"
#include "goshawk/jobs/prediction_formats.h"
#include "goshawk/jobs/process.h"
#include "goshawk/jobs/setup/load_predictor.h"
#include "goshawk/jobs/setup/pretrained.h"
#include "goshawk/weights/sources/zoo.h"

int main(int argc, char** argv) {
  using namespace goshawk;
  return run_program([&] {
    CLI::App app("Finds the objects in images, videos, and folders of them.", "predict_net");
    PredictionOptions job{.output = "outputs/predictions"};
    std::string checkpoint;
    fs::path config_file;
    TileOptions tiles;
    app.add_option("--ckpt", checkpoint,
                   "The weights, the OUTPUT_DIR of a run, or the name of a published model")
        ->required()
        ->type_name("PATH");
    app.add_option("--output", job.output, "The folder for predictions.json and overlays/")
        ->capture_default_str()
        ->type_name("DIR");
    app.add_option("--config-file,--config", config_file,
                   "The model, for weights that do not describe it")
        ->type_name("FILE");
    app.add_option(
           "--threshold", job.threshold,
           "The least score. By default predictions.json has all, and the rest goes by the model's thresholds")
        ->check(CLI::Range(0.0, 1.0));
    app.add_flag("--no-overlays", job.skip_overlays, "Draw no pictures");
    app.add_option("--format", job.formats,
                   "Also write labels to correct in another tool, or tables")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::IsMember(
            std::vector<std::string>(kPredictionFormats.begin(), kPredictionFormats.end())));
    app.add_option("--tile", tiles.side, "Also look at a large image in tiles of this side")
        ->type_name("PIXELS");
    app.add_option("--tile-overlap", tiles.overlap,
                   "The fraction of a side that neighbouring tiles have in common")
        ->capture_default_str();
    app.add_flag_callback(
           "--list-models",
           [] {
             print_result(zoo_listing());
             throw CLI::Success();
           },
           "Print the published models that --ckpt takes by name")
        ->trigger_on_parse();
    app.allow_extras();
    app.usage("Usage: predict_net --ckpt PATH [OPTIONS] INPUT... [KEY VALUE ...]");
    app.footer(
        "KEY VALUE pairs override the model's settings: MODEL.DEVICE cpu INPUT.MIN_SIZE_TEST 600");
    if (!parse_arguments(app, argc, argv,
                         {"--ckpt hf://facebook/detr-resnet-50 photo.jpg",
                          "--ckpt outputs/pets --format coco,csv --output prelabels photos/"}))
      return 0;
    const auto [paths, overrides] = paths_and_settings(app);
    job.inputs = {paths.begin(), paths.end()};
    log::use_standard_output();
    set_up_process();
    const PredictionInputs inputs = find_inputs(job.inputs, job.output);
    SavedCheckpoint weights = read_weights(checkpoint, "--ckpt");
    const Config config = config_of(weights, config_file, overrides);
    const ImagePredictor predictor = load_predictor(config, std::move(weights), tiles);
    set_up_determinism(config);
    run_prediction(job, inputs, {.predictor = predictor, .pixel_range = config.input.pixel_range},
                   catch_stop_signals());
    return 0;
  });
}
