#include "goshawk/engine/evaluation/validator.h"

#include <algorithm>
#include <ranges>

#include "goshawk/base/activity.h"
#include "goshawk/base/files.h"
#include "goshawk/base/log.h"
#include "goshawk/base/stopwatch.h"
#include "goshawk/base/text.h"
#include "goshawk/data/io/decode.h"
#include "goshawk/evaluation/score_text.h"
#include "goshawk/report/drawing.h"
#include "goshawk/report/metrics_json.h"

namespace goshawk {

ScoredSet Validator::scored(const Dataset& dataset) const {
  return results_ != nullptr ? results_->scored(dataset.name) : ScoredSet{.name = dataset.name};
}

bool Validator::is_outdated(const Dataset& dataset) const {
  return results_ != nullptr && results_->is_outdated(dataset.name);
}

bool Validator::lacks_files(const Dataset& dataset, const std::string& weights) const {
  return results_ != nullptr && !results_->has_results(dataset.name, weights);
}

std::vector<ValidationRecord> Validator::run(Files files, const std::string& weights,
                                             const StopRequest& stop) const {
  std::vector<ValidationRecord> records;
  for (const Dataset& dataset : datasets_) {
    log::info("Start evaluation on {} dataset({} images).", dataset.name, dataset.images.size());
    const Stopwatch watch;
    Inference inference = predict_all(*network_, dataset, options_.inference, *ranks_, stop);
    log::info("Total run time: {} ({:.4f} s / img per device, on {} devices)",
              clock_time(watch.seconds()),
              watch.seconds() * ranks_->size() / static_cast<double>(dataset.images.size()),
              ranks_->size());
    const Doing doing("scoring " + dataset.name, Pace::kLong);
    ranks_->on_rank_zero([&] {
      records.push_back(score(dataset, inference));
      try {
        if (results_ != nullptr)
          write_files(dataset, std::move(inference), records.back(),
                      results_->begin(dataset.name, weights));
      } catch (const std::runtime_error& error) {
        if (files == Files::kRequired) throw;
        log::warn("The detections are not saved: {}", error.what());
      }
    });
  }
  return records;
}

ValidationRecord Validator::score(const Dataset& dataset, const Inference& inference) const {
  ValidationRecord record{
      .dataset = dataset.name,
      .fingerprint = scored(dataset).fingerprint,
      .unreadable_images = std::ssize(dataset.images) - std::ssize(inference.images),
      .losses = inference.losses};
  std::string losses;
  for (auto& [name, value] : record.losses) {
    value /= static_cast<double>(inference.images.size());
    losses += fmt::format("  val_{}: {:.4f}", name, value);
  }
  if (!losses.empty()) log::info("{}", trimmed(losses));
  if (record.unreadable_images > 0)
    log::warn("{} images are unreadable, and their labels count as missed.",
              record.unreadable_images);
  network_->task->score(
      {.dataset = dataset, .predictions = inference.predictions, .images = inference.images},
      record);
  record.classes = network_->labels.classes();
  const std::vector<std::optional<int>> categories = network_->labels.categories_in(dataset);
  for (size_t label = 1; Category& category : record.classes)
    category.threshold = record.diagnosis.threshold_of(categories[label++]);
  for (const Scores& scores : record.scores) {
    log::info("{}", score_table(scores));
    options_.expected.check(scores);
  }
  if (record.voc) log::info("Pascal VOC {}", score_table(*record.voc));
  return record;
}

void Validator::write_files(const Dataset& dataset, Inference inference,
                            const ValidationRecord& record, OutputFolder& files) const {
  const fs::path folder = ResultFolders::folder_of(dataset.name);
  std::map<int, Predictions> drawn;
  for (const int image : inference.images | std::views::take(options_.pictures))
    drawn[image] = inference.predictions.of_image(image).from_score(kUsualThreshold);
  const std::vector<Result> results = std::move(inference.predictions).as_results();
  for (const EvalType type : network_->task->eval_types()) {
    files.write_with(folder / fmt::format("{}.json", name_of(type)),
                     [&](const fs::path& file) { write_results(file, results, dataset, type); });
  }
  files.write(folder / "metrics.json", scores_json(record));
  if (record.voc) files.write(folder / "result.txt", printable(score_table(*record.voc)) + '\n');
  if (!drawn.empty()) write_pictures(dataset, drawn, files);
}

void Validator::write_pictures(const Dataset& dataset, const std::map<int, Predictions>& by_image,
                               OutputFolder& files) const {
  const fs::path folder = ResultFolders::folder_of(dataset.name) / "pictures";
  const std::span categories =
      network_->task->output_categories(network_->labels, dataset).categories;
  for (const auto& [index, predictions] : by_image) {
    const Image& image = dataset.images[index];
    const cv::Mat picture =
        draw_predictions(decode_image(image, options_.pixel_range), predictions, categories);
    const fs::path name = files.writable_name(
        folder / fmt::format("{:04}_{}.jpg", index + 1, fs::path(image.file).stem().string()));
    files.write_with(name, [&](const fs::path& file) { write_picture(file, picture); });
  }
  log::info("Pictures of the detections are in {}", (files.path() / folder).string());
}

}  // namespace goshawk
