#include "goshawk/engine/validator.h"

#include <algorithm>
#include <set>

#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/log.h"
#include "goshawk/base/stopwatch.h"
#include "goshawk/base/text.h"
#include "goshawk/data/decode.h"
#include "goshawk/evaluation/score_text.h"
#include "goshawk/report/drawing.h"
#include "goshawk/report/metrics_file.h"

namespace goshawk {
namespace {

constexpr double kLeastDrawnScore = 0.5;

void check_classes(const Dataset& dataset, const LabelMap& labels) {
  std::vector<std::string> unknown;
  for (size_t category = 0; const int label : labels.labels_for(dataset)) {
    if (label == 0) unknown.push_back(dataset.categories[category].name);
    ++category;
  }
  if (unknown.size() == dataset.categories.size()) {
    throw InputError(
        "{} has the categories {}, but the model's classes are {}.\nClasses are matched by name: spell them alike.",
        dataset.file.string(), listed(unknown), listed(labels.names()));
  }
  if (unknown.empty()) return;
  log::warn("{} has categories that the model lacks, whose objects count as missed: {}",
            dataset.file.string(), listed(unknown));
}

/// Sets of one name, such as a/val.json and b/val.json, become val and val_2.
void make_names_distinct(std::vector<Dataset>& datasets) {
  std::set<std::string> taken;
  for (Dataset& dataset : datasets) {
    const std::string stem = dataset.name;
    for (int copy = 2; !taken.insert(dataset.name).second; ++copy)
      dataset.name = fmt::format("{}_{}", stem, copy);
  }
}

}  // namespace

Validator::Validator(const Config& config, const Detector& detector, std::vector<Dataset> datasets)
    : detector_(&detector),
      datasets_(std::move(datasets)),
      tasks_{Task::kBoxes},
      inference_{.input = config.input,
                 .batch_limit = config.test.batch_size,
                 .workers = config.loader.workers},
      output_dir_(config.output_dir),
      pictures_(config.test.pictures) {
  if (config.model.masks) tasks_.push_back(Task::kMasks);
  make_names_distinct(datasets_);
  for (const Dataset& dataset : datasets_) {
    check_classes(dataset, detector.labels);
    if (std::ranges::all_of(dataset.images,
                            [](const Image& image) { return image.objects.empty(); })) {
      log::warn(
          "{} has no \"annotations\". Its detections are written, but every score will be -1.",
          dataset.file.string());
    }
  }
}

std::vector<ValidationRecord> Validator::run() const {
  std::vector<ValidationRecord> records;
  records.reserve(datasets_.size());
  for (const Dataset& dataset : datasets_) records.push_back(validate(dataset));
  return records;
}

ValidationRecord Validator::validate(const Dataset& dataset) const {
  log::info("Start evaluation on {} dataset({} images).", dataset.name, dataset.images.size());
  const Stopwatch watch;
  const std::vector<Result> results = detect_all(*detector_, dataset, inference_);
  log::info("Total run time: {} ({:.4f} s / img per device, on 1 devices)",
            clock_time(watch.seconds()),
            watch.seconds() / static_cast<double>(dataset.images.size()));
  if (results.empty()) log::warn("Nothing was detected. Early in training, that is usual.");

  ValidationRecord record{.dataset = dataset.name};
  for (const Task task : tasks_) {
    record.scores.push_back(score_coco(dataset, results, task));
    log::info("{}", score_table(record.scores.back()));
  }
  if (output_dir_.empty()) return record;

  const fs::path folder = output_dir_ / "inference" / dataset.name;
  make_folder(folder);
  remove_abandoned_drafts(folder);
  for (const Task task : tasks_)
    write_results(folder / fmt::format("{}.json", name_of(task)), results, dataset, task);
  write_scores(folder / "metrics.json", record);
  if (pictures_ > 0) write_pictures(dataset, results, folder / "pictures");
  return record;
}

void Validator::write_pictures(const Dataset& dataset, std::span<const Result> results,
                               const fs::path& folder) const {
  make_folder(folder);
  for (int index = 0; index < std::min<int64_t>(pictures_, std::ssize(dataset.images)); ++index) {
    const auto own = std::ranges::equal_range(results, index, {}, &Result::image);
    std::vector<Result> confident(own.begin(), own.end());
    std::erase_if(confident, [](const Result& result) { return result.score < kLeastDrawnScore; });
    const Image& image = dataset.images[index];
    write_picture(
        folder / fmt::format("{:04}_{}.jpg", index + 1, fs::path(image.file).stem().string()),
        draw_results(decode_image(image), confident, dataset.categories));
  }
  log::info("Pictures of the detections are in {}", folder.string());
}

}  // namespace goshawk
