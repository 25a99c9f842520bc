#include "goshawk/engine/prediction_job.h"

#include "goshawk/base/log.h"
#include "goshawk/base/progress.h"
#include "goshawk/base/stop_request.h"
#include "goshawk/base/text.h"
#include "goshawk/data/decode.h"
#include "goshawk/engine/image_detector.h"
#include "goshawk/engine/prediction_inputs.h"
#include "goshawk/engine/pretrained.h"
#include "goshawk/ops/filter_cache.h"
#include "goshawk/report/drawing.h"
#include "goshawk/report/predictions_file.h"
#include "goshawk/report/video.h"

namespace goshawk {
namespace {

class Predictions {
 public:
  Predictions(const PredictionJob& job, const ImageDetector& detector, bool segments)
      : job_(job),
        detector_(detector),
        segments_(segments),
        file_(job.output / "predictions.json", detector.classes()) {}

  void add_image(const PredictionInput& input, const cv::Mat& image) {
    const cv::Mat overlay = add(input, std::nullopt, image);
    if (!overlay.empty()) write_picture(input.overlay, overlay);
  }

  /// Returns whether it had a frame.
  bool add_video(const PredictionInput& input, VideoReader& video) {
    VideoWriter overlays(input.overlay, video.frames_per_second());
    Progress progress(excerpt(input.file.filename().string()), "frames");
    int64_t frames = 0;
    for (cv::Mat frame = video.next(); !frame.empty(); frame = video.next()) {
      if (const cv::Mat overlay = add(input, frames++, frame); !overlay.empty())
        overlays.add(overlay);
      progress.update(static_cast<double>(frames), video.frames());
      if (stop_signal() != 0) break;
    }
    if (frames > 0 && !job_.skip_overlays) overlays.commit();
    if (frames > 0 && stop_signal() == 0 && static_cast<double>(frames + 2) < 0.9 * video.frames())
      log::warn("{} states {} frames, but only {} could be decoded.", input.file.string(),
                video.frames(), frames);
    return frames > 0;
  }

  void finish() {
    file_.commit();
    if (segments_) {
      log::info("Labelled {} pictures. The results are in {}", pictures_, job_.output.string());
      return;
    }
    log::info("Found {} objects with a score of {} or more in {} pictures. The results are in {}",
              objects_, least_drawn(), pictures_, job_.output.string());
  }

 private:
  double least_drawn() const { return job_.threshold.value_or(kSureScore); }

  /// Returns the overlay, if there are to be any.
  cv::Mat add(const PredictionInput& input, std::optional<int64_t> frame, const cv::Mat& image) {
    std::vector<Result> results = detector_(image);
    const auto keep_from = [&](double least) {
      std::erase_if(results, [&](const Result& result) {
        return result.score < least && !result.is_region();
      });
    };
    keep_from(job_.threshold.value_or(0));
    file_.add({.file = input.file, .frame = frame, .size = image.size()}, results);
    if (segments_ && !frame) {
      make_folder(input.label_map.parent_path());
      write_picture(input.label_map, draw_ids(image.size(), results, detector_.classes()));
    }
    keep_from(least_drawn());
    ++pictures_;
    objects_ += results.size();
    if (job_.skip_overlays) return {};
    make_folder(input.overlay.parent_path());
    return draw_results(image, results, detector_.classes());
  }

  const PredictionJob& job_;
  const ImageDetector& detector_;
  bool segments_;
  PredictionsFile file_;
  size_t pictures_ = 0;
  size_t objects_ = 0;
};

/// Returns why it could not be decoded, if so. Any other failure ends the job.
std::optional<std::string> predict_on(const PredictionInput& input, const Config& config,
                                      Predictions& predictions) {
  cv::Mat image;
  std::optional<VideoReader> video;
  try {
    if (input.is_video) {
      video.emplace(input.file);
    } else {
      image = decode_upright(input.file, config.input.deep_range);
    }
  } catch (const InputError& error) {
    return error.what();
  }
  if (!video) {
    predictions.add_image(input, image);
  } else if (!predictions.add_video(input, *video)) {
    return input.file.string() + " cannot be decoded: it has no whole frame";
  }
  return std::nullopt;
}

}  // namespace

void run_prediction(const PredictionJob& job) {
  const std::vector<PredictionInput> inputs = find_inputs(job.inputs, job.output);
  SavedCheckpoint weights = read_weights(job.checkpoint, "--ckpt");
  const Config config = config_of(weights, job.config_file, job.overrides);
  const ImageDetector detector(config, std::move(weights), job.tiles);
  make_folder(job.output);
  remove_abandoned_drafts(job.output);

  catch_stop_signals();
  const ops::FilterCache filters;
  Predictions predictions(job, detector, config.model.segments());
  std::vector<std::string> failures;
  {
    Progress progress("Predicting", "files");
    for (double done = 0; const PredictionInput& input : inputs) {
      if (stop_signal() != 0) break;
      if (auto failure = predict_on(input, config, predictions))
        log::warn("{}", failures.emplace_back(std::move(*failure)));
      progress.update(++done, static_cast<double>(inputs.size()));
    }
  }
  predictions.finish();
  if (stop_signal() != 0)
    throw StopRequested("stopped by a signal. The results so far are written.");
  if (!failures.empty()) {
    throw InputError(
        "{}\nThat leaves out {} of the {} files; the results of the others are written. Replace or remove them.",
        failures.front(), failures.size(), inputs.size());
  }
}

}  // namespace goshawk
