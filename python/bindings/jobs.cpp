#include "bindings.h"
#include "goshawk/base/error.h"
#include "goshawk/base/log.h"
#include "goshawk/base/program.h"
#include "goshawk/evaluation/results_scoring.h"
#include "goshawk/families/load_config.h"
#include "goshawk/jobs/checking.h"
#include "goshawk/jobs/comparison.h"
#include "goshawk/jobs/events.h"
#include "goshawk/jobs/trained_model.h"
#include "goshawk/report/metrics_json.h"

namespace goshawk::python {
namespace {

using std::filesystem::path;

/// `emit` is called on this thread, with each event.
void train(const StopRequest& stop, const nb::callable& emit, const path& config,
           const std::vector<nb::bytes>& settings) {
  const std::vector<std::string> overrides = words_of(settings);
  released([&] {
    const log::Transcript transcript;  // here, so that it gets the last message too
    try {
      require_usual_defaults();
      std::optional<Training> training;
      {
        const Interruptible interruptible(stop);
        training.emplace(load_config(config, overrides),
                         TrainingOptions{.uses_absolute_folder = true});
      }
      run_with_events(*training, stop, [&](const std::string& line) {
        const nb::gil_scoped_acquire acquire;
        emit(line);
      });
    } catch (const std::exception& error) {
      log::fatal_to_file(message_of(error));
      throw;
    }
  });
}

/// The report as JSON and as text, and the event of the error if training would refuse the data.
std::tuple<std::string, nb::object, std::string> check_dataset(
    const StopRequest& stop, const nb::bytes& data, const std::optional<path>& config,
    const std::vector<nb::bytes>& settings, const nb::bytes& sheet, const std::string& convert,
    const nb::bytes& output, const TrainedModel* model, const std::vector<path>& unlabelled) {
  const std::vector<std::string> overrides = words_of(settings);
  CheckingJob job{.path = string_of(data),
                  .sheet = string_of(sheet),
                  .convert = convert,
                  .output = string_of(output),
                  .model = model,
                  .unlabelled = unlabelled};
  const DatasetReport report = released(stop, [&] {
    if (model != nullptr) {
      require_usual_defaults();
      job.config = config_for_checking(*model);
    } else {
      job.config = config ? load_config(*config, overrides) : default_config(overrides);
    }
    return run_checking(job);
  });
  std::string refusal;
  try {
    require_usable(report, job);
  } catch (const DataError& error) {
    refusal = error_event(error);
  }
  return {report_json(report), text_of(log::sanitized(report_text(report))), refusal};
}

/// As JSON and as text.
std::pair<std::string, nb::object> compare(const StopRequest& stop,
                                           const std::vector<nb::bytes>& runs,
                                           const std::vector<nb::bytes>& settings,
                                           const nb::bytes& output) {
  const ComparisonJob job{
      .runs = words_of(runs), .overrides = words_of(settings), .output = string_of(output)};
  const Comparison comparison = released(stop, [&] {
    require_usual_defaults();
    return run_comparison(job);
  });
  return {comparison_json(comparison), text_of(log::sanitized(comparison_text(comparison)))};
}

std::string eval_coco(const path& truth, const path& results, const std::string& task, bool repair,
                      std::optional<int> limit, const std::vector<double>& sigmas) {
  return released([&] {
    return scores_json({.scores = {score_results_file({.truth = truth,
                                                       .results = results,
                                                       .task = task,
                                                       .repair = repair,
                                                       .limit = limit,
                                                       .sigmas = sigmas})}});
  });
}

}  // namespace

void bind_jobs(nb::module_& module) {
  module.def("train", &train);
  module.def("check_dataset", &check_dataset, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
             nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def("compare", &compare);
  module.def("eval_coco", &eval_coco);
}

}  // namespace goshawk::python
