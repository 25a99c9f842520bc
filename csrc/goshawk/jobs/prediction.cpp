#include "goshawk/jobs/prediction.h"

#include "goshawk/base/log.h"
#include "goshawk/base/prefetcher.h"
#include "goshawk/base/program.h"
#include "goshawk/base/progress.h"
#include "goshawk/base/stop_request.h"
#include "goshawk/base/text.h"
#include "goshawk/data/io/decode.h"
#include "goshawk/engine/prediction/prediction_inputs.h"
#include "goshawk/engine/prediction/prediction_output.h"
#include "goshawk/jobs/prediction_formats.h"
#include "goshawk/report/drawing.h"

namespace goshawk {
namespace {

/// Predicts each picture of an input, and writes the results.
class PicturePredictor {
 public:
  PicturePredictor(const PredictionOptions& options, const FilePredictor& model,
                   PredictionOutput& output, PredictionFormats& formats, const StopRequest& stop)
      : options_(options),
        predictor_(model.predictor),
        pixel_range_(model.pixel_range),
        output_(output),
        formats_(formats),
        stop_(stop) {}

  /// Empty for a video. Throws InputError if it cannot be decoded.
  cv::Mat decode(const PredictionInput& input) const {
    return input.is_video ? cv::Mat()
                          : decode_upright(input.file, pixel_range_, input.page.value_or(0));
  }

  /// `image` is what `decode` gave.
  void add(const PredictionInput& input, const cv::Mat& image) {
    if (input.is_video) {
      add_video(input);
      return;
    }
    const cv::Mat overlay = add(input, std::nullopt, image);
    if (!overlay.empty()) output_.write_overlay(input.overlay, overlay);
  }

  void log_total() const {
    if (output_.entries() == 0) return;
    log::info("{} The results are in {}",
              predictor_.task().prediction_summary(output_.entries(), objects_),
              options_.output.string());
  }

 private:
  void add_video(const PredictionInput& input) {
    VideoReader video(input.file);
    if (!options_.skip_overlays) output_.begin_video(input.overlay, video.frames_per_second());
    Progress progress(excerpt(input.file.filename().string()), "frames");
    int64_t frames = 0;
    for (cv::Mat frame = video.next(); !frame.empty(); frame = video.next()) {
      output_.add_frame(add(input, frames++, frame));
      progress.update(static_cast<double>(frames), video.frames());
      if (stop_.is_made()) break;
    }
  }

  /// Returns the overlay, if there are to be any.
  cv::Mat add(const PredictionInput& input, std::optional<int64_t> frame, const cv::Mat& image) {
    Predictions found = predictor_(image).from_score(options_.threshold.value_or(0));
    const PredictionsFile::Picture picture{
        .file = input.file, .page = input.page, .frame = frame, .size = image.size()};
    output_.add(picture, Predictions(found).as_results());
    if (const Task::LabelImage draw = predictor_.task().label_image(); draw && !frame)
      output_.write_label_map(input.label_map, draw(image.size(), found, predictor_.classes()));
    const Predictions drawn =
        std::move(found).from_thresholds(predictor_.classes(), options_.threshold);
    formats_.add(input, picture, drawn);
    objects_ += drawn.objects.size();
    return options_.skip_overlays ? cv::Mat()
                                  : draw_predictions(image, drawn, predictor_.classes());
  }

  const PredictionOptions& options_;
  const ImagePredictor& predictor_;
  std::span<const double> pixel_range_;
  PredictionOutput& output_;
  PredictionFormats& formats_;
  const StopRequest& stop_;
  size_t objects_ = 0;
};

/// Refuses at once if any result would replace an input, or a file of the user's.
OutputFolder open_output(const PredictionOptions& options, const Task& task,
                         std::span<const PredictionInput> inputs) {
  OutputFolder folder(options.output, "predictions", "Choose another --output.");
  for (const PredictionInput& input : inputs) folder.protect(input.file);
  folder.require_writable(PredictionOutput::kPredictions);
  for (const PredictionInput& input : inputs) {
    if (!options.skip_overlays) folder.require_writable(input.overlay);
    if (task.label_image() && !input.is_video) folder.require_writable(input.label_map);
  }
  make_folder(options.output);
  for (const char* pictures : {"overlays", "label_maps"})
    remove_abandoned_temporary_files(options.output / pictures, /*depth=*/100);
  return folder;
}

/// They stay, since they are finished work, but must not pass for this run's.
void warn_of_earlier_pictures(const fs::path& output, std::span<const PredictionInput> inputs,
                              bool draws) {
  std::set<fs::path> own;
  for (const PredictionInput& input : inputs) {
    own.insert(output / input.label_map);
    if (draws) own.insert(output / input.overlay);
  }
  std::vector<std::string> earlier;
  for (const char* folder : {"overlays", "label_maps"}) {
    std::error_code absent;
    for (const auto& entry : fs::recursive_directory_iterator(
             output / folder, fs::directory_options::skip_permission_denied, absent)) {
      if (is_file(entry) && !own.contains(entry)) earlier.push_back(entry.path());
    }
  }
  if (!earlier.empty())
    log::warn("{} pictures were there before, and are not of these predictions: {}", earlier.size(),
              listed(earlier, 3));
}

/// What has gone wrong, each in a sentence.
struct Failures {
  std::vector<std::string> unreadable;
  std::vector<std::string> other;
};

/// One input's failure costs only that input, unless the predictions can grow no further.
void predict_each(std::span<const PredictionInput> inputs, PicturePredictor& predictions,
                  PredictionOutput& output, const StopRequest& stop, Failures& failures) {
  Progress progress("Predicting", "files");
  Prefetcher<cv::Mat> images([&](int64_t index) { return predictions.decode(inputs[index]); }, 0,
                             std::ssize(inputs), /*workers=*/1);
  for (size_t done = 0; done < inputs.size() && !stop.is_made(); ++done) {
    const std::string file = inputs[done].file;
    try {
      predictions.add(inputs[done], images.next().value_or(cv::Mat()));
    } catch (const InputError& error) {
      log::warn("{}", failures.unreadable.emplace_back(error.what()));
    } catch (const std::system_error& error) {
      failures.other.push_back(fmt::format("{}, so the last {} inputs are left out, from {} on",
                                           error.what(), inputs.size() - done, file));
      return;
    } catch (const std::exception& error) {
      log::warn("{}", failures.other.emplace_back(
                          fmt::format("{} is left out: {}", file, message_of(error))));
    }
    output.end_video();
    progress.update(static_cast<double>(done + 1), static_cast<double>(inputs.size()));
  }
}

}  // namespace

void run_prediction(const PredictionOptions& options, const PredictionInputs& inputs,
                    const FilePredictor& model, const StopRequest& stop) {
  OutputFolder folder = open_output(options, model.predictor.task(), inputs.readable);
  PredictionFormats formats(options.formats, folder, model.predictor, inputs.readable);
  PredictionOutput output(folder, model.predictor.classes());
  PicturePredictor predictions(options, model, output, formats, stop);
  Failures failures{.unreadable = inputs.failures};
  predict_each(inputs.readable, predictions, output, stop, failures);
  output.commit();
  if (output.entries() > 0) formats.write(model.pixel_range);
  if (output.entries() > 0)
    warn_of_earlier_pictures(options.output, inputs.readable, !options.skip_overlays);
  predictions.log_total();

  const std::string kept =
      output.entries() > 0
          ? fmt::format("The predictions for {} pictures are written.", output.entries())
          : "There are no predictions, so any earlier ones stay.";
  if (stop.is_made())
    throw StopRequested((stop.signal() != 0 ? "stopped by a signal. " : "stopped by a request. ") +
                        kept);
  failures.other.insert(failures.other.end(), output.failures().begin(), output.failures().end());
  if (!failures.other.empty()) {
    throw std::runtime_error(fmt::format("{}.\nThat is the first of {} failures. {}",
                                         failures.other.front(),
                                         failures.other.size() + failures.unreadable.size(), kept));
  }
  if (!failures.unreadable.empty()) {
    throw InputError("{}\nThat leaves out {} of the {} inputs; replace or remove them. {}",
                     failures.unreadable.front(), failures.unreadable.size(),
                     inputs.readable.size() + inputs.failures.size(), kept);
  }
}

}  // namespace goshawk
