#include "command_line.h"
#include "goshawk/jobs/comparison.h"
#include "goshawk/jobs/process.h"

int main(int argc, char** argv) {
  using namespace goshawk;
  return run_program([&] {
    CLI::App app(
        "Scores runs on one data set, and says whether the later ones are better than the first.",
        "compare_runs");
    ComparisonJob job{.output = "outputs/comparison"};
    app.add_option("--output", job.output, "The folder for comparison.html; empty for none")
        ->capture_default_str()
        ->type_name("DIR");
    bool json = false;
    app.add_flag("--json", json, "Print the comparison as JSON");
    app.allow_extras();
    app.usage("Usage: compare_runs RUN RUN... [OPTIONS] [KEY VALUE ...]");
    app.footer("The set is the last run's validation set, unless DATASETS.TEST names another.");
    if (!parse_arguments(
            app, argc, argv,
            {"outputs/pets outputs/pets_2", "outputs/pets outputs/pets_2 DATASETS.TEST pets/test"}))
      return 0;
    std::tie(job.runs, job.overrides) = paths_and_settings(app);
    set_up_process();
    const Comparison comparison = run_comparison(job);
    print_result(json ? comparison_json(comparison) : comparison_text(comparison));
    return 0;
  });
}
