#include "config_arguments.h"
#include "goshawk/base/log.h"
#include "goshawk/distributed/supervision/rank_process.h"
#include "goshawk/jobs/events.h"
#include "goshawk/jobs/process.h"
#include "goshawk/jobs/training.h"

int main(int argc, char** argv) {
  using namespace goshawk;
  return run_program([&] {
    CLI::App app("Trains a detector. Running the same command again resumes.", "train_net");
    ConfigArguments config(app);
    TrainingOptions options;
    app.add_flag("--skip-test", options.skip_test,
                 "Validate only if SOLVER.TEST_PERIOD asks for it");
    app.add_flag("--dry-run", options.dry_run,
                 "Check the config, data and weights at hand, and print the plan");
    app.add_flag("--profile", options.profile, "Log the time of each stage of a step");
    app.add_option_function<std::string>(
           "--list-keys",
           [](const std::string& word) {
             print_result(config_reference(word));
             throw CLI::Success();
           },
           "Print the config keys with their defaults and meanings: all, or those with this word")
        ->expected(0, 1)
        ->type_name("[WORD]")
        ->trigger_on_parse();
    std::string events_file;
    app.add_option("--events", events_file)
        ->group("");  // how the Python package follows several ranks
    if (!parse_arguments(
            app, argc, argv,
            {"--config-file finetune/detr.yaml DATASETS.TRAIN pets OUTPUT_DIR outputs/pets",
             "--config-file finetune/detr.yaml DATASETS.TRAIN pets --dry-run", "--list-keys crop"}))
      return 0;

    log::use_standard_output();
    set_up_process();
    const EventSink events = events_file.empty() ? EventSink() : event_file(events_file);
    if (events) send_log_to(events);
    run_as_rank([&](Ranks& ranks) {
      try {
        Training training(config.load(), options, ranks);
        set_up_determinism(training.config());
        if (events && ranks.is_rank_zero()) {
          run_with_events(training, catch_stop_signals(), events);
        } else {
          training.run(catch_stop_signals());
        }
      } catch (const InputError& error) {
        if (events) events(error_event(error));  // the exit status does not tell its kind
        throw;
      }
    });
    return 0;
  });
}
