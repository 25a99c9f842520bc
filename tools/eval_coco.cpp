#include "command_line.h"
#include "goshawk/evaluation/results_scoring.h"
#include "goshawk/evaluation/score_text.h"

int main(int argc, char** argv) {
  using namespace goshawk;
  return run_program([&] {
    CLI::App app("Scores a COCO results file, as pycocotools does.", "eval_coco");
    ScoringJob job;
    bool json = false;
    bool errors = false;
    app.add_option("--truth", job.truth, "The COCO annotations")->required()->type_name("FILE");
    app.add_option("--results", job.results, "The detections")->required()->type_name("FILE");
    app.add_option("--task", job.task, "Score boxes, masks or keypoints")
        ->check(CLI::IsMember({"bbox", "segm", "keypoints"}))
        ->capture_default_str();
    app.add_option("--max-detections", job.limit,
                   "Most detections of a class in an image; by default 100, or 20 for keypoints")
        ->check(CLI::Range(11, std::numeric_limits<int>::max()).description(""))
        ->type_name("N");
    app.add_option("--sigmas", job.sigmas, "The tolerance of each keypoint in OKS, or one for all")
        ->check(CLI::PositiveNumber.description(""))
        ->delimiter(',')
        ->type_name("S,S,...");
    app.add_option("--threads", job.threads,
                   "Threads for the detections; by default one for each core")
        ->check(CLI::Range(1, 1024).description(""))
        ->type_name("N");
    app.add_flag("--repair", job.repair,
                 "First repair the annotations and follow their flags, as validation does");
    app.add_flag("--errors", errors, "Print what each kind of error costs the boxes, as TIDE does")
        ->excludes("--task");
    app.add_flag("--json", json, "Print JSON, with `stats` in pycocotools' order");
    if (!parse_arguments(app, argc, argv,
                         {"--truth val.json --results segm.json --task segm",
                          "--truth val.json --results bbox.json --errors"}))
      return 0;

    const auto print = [&](const auto& scores) {
      print_result((json ? score_json(scores) : score_table(scores)) + '\n');
    };
    errors ? print(split_errors_in_file(job)) : print(score_results_file(job));
    return 0;
  });
}
