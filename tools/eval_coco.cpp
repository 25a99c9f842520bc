#include "command_line.h"
#include "goshawk/annotations/coco_reader.h"
#include "goshawk/annotations/repairs.h"
#include "goshawk/base/log.h"
#include "goshawk/evaluation/score_text.h"

int main(int argc, char** argv) {
  using namespace goshawk;
  return run_program([&] {
    CLI::App app("Scores a COCO results file, as pycocotools does.", "eval_coco");
    std::string truth_file;
    std::string results_file;
    std::string task_name = "bbox";
    bool json = false;
    bool repair = false;
    int limit = CocoScores::kStandardLimit;
    int threads = usable_cores();
    app.add_option("--truth", truth_file, "The COCO annotations")->required()->type_name("FILE");
    app.add_option("--results", results_file, "The detections")->required()->type_name("FILE");
    app.add_option("--task", task_name, "Score boxes or masks")
        ->check(CLI::IsMember({"bbox", "segm"}))
        ->capture_default_str();
    app.add_option("--max-detections", limit, "Most detections of a class in an image")
        ->check(CLI::Range(11, std::numeric_limits<int>::max()).description(""))
        ->type_name("N")
        ->capture_default_str();
    app.add_option("--threads", threads, "Threads for the detections; by default one for each core")
        ->check(CLI::Range(1, 1024).description(""))
        ->type_name("N");
    app.add_flag("--repair", repair, "First repair the boxes and areas, as validation does");
    app.add_flag("--json", json, "Print JSON, with `stats` in pycocotools' order");
    if (!parse_arguments(app, argc, argv)) return 0;

    const Task task = task_name == name_of(Task::kBoxes) ? Task::kBoxes : Task::kMasks;
    Dataset truth = read_coco(truth_file);
    if (repair) {
      for (const Image& image : truth.images) require_size(truth, image);
      repair_objects(truth, BadBoxes::kDrop);
    }
    if (task == Task::kMasks) require_masks(truth);
    if (!truth.problems.all().empty()) log::warn("{}:{}", truth_file, truth.problems.summary(1));
    const CocoScores scores = score_coco_file(truth, results_file, task, limit, threads);
    fmt::print("{}\n", json ? score_json(scores) : score_table(scores));
    return 0;
  });
}
