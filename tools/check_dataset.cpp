#include "config_arguments.h"
#include "goshawk/annotations/discovery/image_paths.h"
#include "goshawk/jobs/checking.h"
#include "goshawk/jobs/process.h"
#include "goshawk/jobs/trained_model.h"

int main(int argc, char** argv) {
  using namespace goshawk;
  return run_program([&] {
    CLI::App app(
        "Checks a data set as training would, and decodes every image. It reads COCO, Pascal VOC, YOLO, LabelMe, VIA, CVAT, Label Studio, Cityscapes and lists of label images.",
        "check_dataset");
    CheckingJob job{.sheet = kContactSheet};
    app.add_option("PATH", job.path,
                   "An annotation file, an export's folder or zip, or a catalog name")
        ->required();
    ConfigArguments config(app, ConfigArguments::File::kOptional);
    app.usage("Usage: check_dataset PATH [OPTIONS] [KEY VALUE ...]");
    app.footer(
        "The config, and KEY VALUE pairs, give the classes, image sizes and anchors to check against.");
    bool json = false;
    app.add_flag("--json", json, "Print the report as JSON");
    app.add_option("--sheet", job.sheet,
                   "Where to draw some images with their labels; empty for nowhere")
        ->type_name("FILE")
        ->capture_default_str();
    CLI::Option* const convert =
        app.add_option("--convert", job.convert,
                       "Write what was read, after repairs, in this format")
            ->check(CLI::IsMember({"coco", "yolo"}));
    CLI::Option* const output =
        app.add_option(
               "--output", job.output,
               "The folder for that, images included; or for what a model ranks, by default outputs/review")
            ->type_name("DIR");
    convert->needs(output);
    std::string checkpoint;
    CLI::Option* const weights =
        app.add_option("--ckpt", checkpoint,
                       "A model or a run, which ranks the likely label mistakes")
            ->type_name("PATH");
    app.add_option("--unlabelled", job.unlabelled,
                   "Images that it ranks by how much their labels would help")
        ->type_name("PATH")
        ->allow_extra_args(false)
        ->needs(weights);
    if (!parse_arguments(app, argc, argv,
                         {"pets", "pets --convert yolo --output pets_yolo",
                          "pets --ckpt outputs/pets --unlabelled photos/"}))
      return 0;

    if (!job.output.empty() && job.convert.empty() && checkpoint.empty())
      throw InputError("--output requires --convert or --ckpt.\nSee check_dataset --help.");
    set_up_process();
    std::optional<TrainedModel> model;
    if (!checkpoint.empty())
      job.model = &model.emplace(ModelSource{
          .weights = checkpoint, .config_file = config.file(), .overrides = config.overrides()});
    job.config = model ? config_for_checking(*model) : config.load();
    const DatasetReport report = run_checking(job);
    print_result(json ? report_json(report) : report_text(report));
    require_usable(report, job);
    return 0;
  });
}
