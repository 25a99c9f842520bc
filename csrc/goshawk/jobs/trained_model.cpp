#include "goshawk/jobs/trained_model.h"

#include <ATen/ThreadLocalState.h>

#include <future>

#include "goshawk/base/files.h"
#include "goshawk/families/load_config.h"
#include "goshawk/jobs/setup/load_predictor.h"
#include "goshawk/jobs/setup/pretrained.h"
#include "goshawk/jobs/testing.h"

namespace goshawk {
namespace {

const at::ThreadLocalState& state_of_new_thread() {
  static const auto* const state =
      std::async(std::launch::async, [] { return new at::ThreadLocalState; }).get();
  return *state;
}

}  // namespace

TrainedModel::TrainedModel(ModelSource source)
    : source_(std::move(source)),
      weights_(read_weights(source_.weights, "the model's weights")),
      config_(config_of(weights_, source_.config_file, overrides_with_device())),
      predictor_(load_predictor(config_, weights_, source_.tiles)) {
  // The working folder may change.
  weights_.file = fs::absolute(weights_.file);
  if (!source_.config_file.empty()) source_.config_file = config_.files.back();
}

std::vector<std::string> TrainedModel::overrides_with_device() const {
  std::vector<std::string> words = source_.overrides;
  if (!source_.device.empty()) words.insert(words.end(), {"MODEL.DEVICE", source_.device});
  return words;
}

std::vector<Predictions> TrainedModel::predict(std::span<const cv::Mat> images) const {
  const at::ThreadLocalStateGuard state(state_of_new_thread());
  const std::scoped_lock lock(predicting_);
  return predictor_(images);
}

void TrainedModel::predict_files(const PredictionOptions& options, const StopRequest& stop) const {
  const PredictionInputs inputs = find_inputs(options.inputs, options.output);
  const at::ThreadLocalStateGuard state(state_of_new_thread());
  const std::scoped_lock lock(predicting_);
  run_prediction(options, inputs,
                 {.predictor = predictor_, .pixel_range = config_.input.pixel_range}, stop);
}

std::vector<ValidationRecord> TrainedModel::evaluate(std::span<const std::string> overrides) const {
  std::vector<std::string> words = {"OUTPUT_DIR", ""};
  if (source_.tiles.side != 0)
    words.insert(words.end(), {"INPUT.TILE_SIZE", std::to_string(source_.tiles.side)});
  std::ranges::copy(overrides_with_device(), std::back_inserter(words));
  words.insert(words.end(), overrides.begin(), overrides.end());
  return score_weights(source_.config_file.empty() ? config_for_testing(weights_.content, words)
                                                   : load_config(source_.config_file, words),
                       weights_);
}

void TrainedModel::export_as(const ExportJob& job) const {
  run_export(job, weights_, config_of(weights_, source_.config_file, source_.overrides));
}

}  // namespace goshawk
