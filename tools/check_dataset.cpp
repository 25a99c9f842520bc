#include "config_arguments.h"
#include "goshawk/annotations/image_paths.h"
#include "goshawk/engine/checking_job.h"

int main(int argc, char** argv) {
  using namespace goshawk;
  return run_program([&] {
    CLI::App app(
        "Checks a COCO, Pascal VOC, YOLO or Cityscapes data set, or a list of label images, as training would, and decodes every image.",
        "check_dataset");
    CheckingJob job{.sheet = kContactSheet};
    app.add_option("PATH", job.path, "An annotation file, an export's folder or a catalog name")
        ->required();
    ConfigArguments config(app, ConfigArguments::File::kOptional);
    app.usage("Usage: check_dataset PATH [OPTIONS] [KEY VALUE ...]");
    app.footer(
        "The config, and KEY VALUE pairs, give the classes, image sizes and anchors to check against.");
    app.add_flag("--json", job.json, "Print the report as JSON");
    app.add_option("--sheet", job.sheet,
                   "Where to draw some images with their labels; empty for nowhere")
        ->type_name("FILE")
        ->capture_default_str();
    if (!parse_arguments(app, argc, argv)) return 0;

    job.config = config.load();
    run_checking(job);
    return 0;
  });
}
