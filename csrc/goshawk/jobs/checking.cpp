#include "goshawk/jobs/checking.h"

#include <algorithm>
#include <opencv2/imgcodecs.hpp>

#include "goshawk/annotations/discovery/catalog.h"
#include "goshawk/annotations/discovery/image_paths.h"
#include "goshawk/annotations/keypoints.h"
#include "goshawk/base/error.h"
#include "goshawk/base/output_folder.h"
#include "goshawk/data/io/decode.h"
#include "goshawk/data/io/read_labels.h"
#include "goshawk/data/loading/training_batches.h"
#include "goshawk/data/preparation/dataset_checks.h"
#include "goshawk/data/preparation/read_datasets.h"
#include "goshawk/jobs/conversion.h"
#include "goshawk/jobs/label_review.h"
#include "goshawk/jobs/setup/anchor_fit.h"
#include "goshawk/report/drawing.h"
#include "goshawk/tasks/detection/label_checks.h"
#include "goshawk/tasks/table.h"

namespace goshawk {
namespace {

using Split = DatasetReport::Split;

constexpr size_t kTiles = 16;
constexpr int kTileSide = 480;

/// Runs a step unless the split is refused already, and keeps the reason if the step refuses it.
template <class Step>
void attempt(Split& split, const Step& step) {
  try {
    if (split.error.empty()) step();
  } catch (const InputError& error) {
    split.error = error.what();
  }
}

Split read_split(const DatasetSource& source, const Config& config) {
  Split split{.dataset = {.file = source.file, .format = source.format}};
  attempt(split, [&] { split.dataset = read_labels(source, config.datasets); });
  split.dataset.name = source.name;
  split.images = std::ssize(split.dataset.images);
  for (const Image& image : split.dataset.images)
    split.annotations += std::ssize(image.objects) + std::ssize(image.label_values);
  split.categories = ClassTable(split.dataset.categories).names();
  return split;
}

void check_split(Dataset& dataset, const DatasetSource& source, const Config& config,
                 const Task& task, const ClassChoice& choice) {
  choose_classes(dataset, choice);
  locate_images(dataset, source);
  check_images(dataset, config.datasets, config.input.pixel_range, Decoding::kAll);
  task.check_labels(dataset);
  const bool has_masks = std::ranges::any_of(dataset.images, [](const Image& image) {
    return std::ranges::any_of(image.objects, &Object::has_mask);
  });
  if (has_masks && !config.model.masks) require_masks(dataset);
  if (purpose_of(source.split) != Purpose::kTest) require_trainable_object({&dataset, 1});
}

/// Images spread evenly over the splits that passed.
std::vector<cv::Mat> draw_tiles(const DatasetReport& report, const Task& task,
                                const Config& config) {
  std::vector<std::pair<const Dataset*, const Image*>> images;
  for (const Split& split : report.splits) {
    for (const Image& image : split.dataset.images) {
      if (split.error.empty() && !image.unreadable) images.emplace_back(&split.dataset, &image);
    }
  }
  std::vector<cv::Mat> tiles(std::min(kTiles, images.size()));
  for (size_t i = 0; i < tiles.size(); ++i) {
    const auto [dataset, image] = images[i * images.size() / tiles.size()];
    const cv::Mat pixels = decode_image(*image, config.input.pixel_range);
    tiles[i] = captioned_tile(fs::path(image->file).filename(), kTileSide, [&](cv::Size room) {
      return task.draw_labels(pixels, *image, dataset->categories, room);
    });
  }
  return tiles;
}

OutputFolder folder_of_sheet(const CheckingJob& job) {
  return {fs::path(job.sheet).parent_path(), "sheet", "Choose another place with --sheet."};
}

void write_sheet(DatasetReport& report, const Task& task, const CheckingJob& job) {
  const std::vector<cv::Mat> tiles = draw_tiles(report, task, job.config);
  if (tiles.empty()) return;
  OutputFolder folder = folder_of_sheet(job);
  for (const Split& split : report.splits) {
    for (const Image& image : split.dataset.images) {
      folder.protect(image.file);
      if (!image.label_file.empty()) folder.protect(image.label_file);
    }
  }
  const fs::path asked = fs::path(job.sheet).filename();
  const fs::path name = job.sheet == kContactSheet ? folder.writable_name(asked) : asked;
  try {
    folder.write_with(name,
                      [&](const fs::path& file) { write_picture(file, contact_sheet(tiles)); });
    report.contact_sheet = folder.path() / name;
  } catch (const std::system_error& error) {
    report.warnings.push_back(fmt::format("{}. Choose another place with --sheet.", error.what()));
  }
}

void compare_splits(const Dataset& training, Split& other, std::vector<std::string>& warnings) {
  attempt(other, [&] {
    for (const auto& warning :
         {unknown_classes_warning(other.dataset, ClassTable::from({&training, 1})),
          overlap_warning(other.dataset, {&training, 1})}) {
      if (warning) warnings.push_back(*warning);
    }
  });
}

DatasetReport check_sources(const std::vector<DatasetSource>& sources, const Task& task,
                            const CheckingJob& job) {
  DatasetReport report;
  std::vector<Category> categories;
  for (const DatasetSource& source : sources) {
    Dataset& dataset = report.splits.emplace_back(read_split(source, job.config)).dataset;
    categories.insert(categories.end(), dataset.categories.begin(), dataset.categories.end());
  }
  for (size_t i = 0; i < sources.size(); ++i) {
    Split& split = report.splits[i];
    attempt(split, [&] {
      check_split(split.dataset, sources[i], job.config, task,
                  class_choice_of(job.config, categories, {}));
      measure_anchor_fit(split.dataset, job.config, report.anchors);
      for (const Purpose purpose : {Purpose::kValidate, Purpose::kTrain})
        std::ranges::move(task.warnings(split.dataset, purpose),
                          std::back_inserter(report.warnings));
    });
    if (sources.size() > 1 && !sources[i].split.empty()) split.dataset.name = sources[i].split;
  }
  for (size_t i = 0; i < sources.size(); ++i) {
    if (purpose_of(sources[i].split) != Purpose::kTrain || !report.splits[i].error.empty())
      continue;
    for (size_t j = 0; j < sources.size(); ++j) {
      if (purpose_of(sources[j].split) != Purpose::kTrain)
        compare_splits(report.splits[i].dataset, report.splits[j], report.warnings);
    }
  }
  return report;
}

void convert(DatasetReport& report, const std::vector<DatasetSource>& sources,
             const CheckingJob& job) {
  std::vector<Dataset> sets;
  for (const Split& split : report.splits) {
    if (!split.error.empty()) return;
    Dataset& set = sets.emplace_back(split.dataset);
    const bool has_poses = std::ranges::any_of(set.images, [](const Image& image) {
      return std::ranges::any_of(image.objects, has_keypoints);
    });
    if (has_poses) check_keypoints(set, job.config);
  }
  report.conversion =
      convert_datasets(std::move(sets), sources,
                       {.format = job.convert == "yolo" ? Format::kYolo : Format::kCoco,
                        .output = job.output,
                        .pixel_range = job.config.input.pixel_range});
}

}  // namespace

Config config_for_checking(const TrainedModel& model) {
  Config config = model.config();
  if (config.datasets.classes.empty() && config.datasets.class_map.empty()) {
    config.datasets.classes = model.class_choice().keep;
    config.datasets.class_map = model.class_choice().renames;
  }
  return config;
}

DatasetReport run_checking(const CheckingJob& job) {
  if (!job.sheet.empty() && !cv::haveImageWriter(job.sheet))
    throw InputError("--sheet is {}, which is no picture's name.\nEnd it in .jpg or .png.",
                     job.sheet);
  if (!job.sheet.empty() && job.sheet != kContactSheet)
    folder_of_sheet(job).require_writable(fs::path(job.sheet).filename());
  if (!job.convert.empty() &&
      (job.output.empty() || (is_present(job.output) && !is_folder(job.output))))
    throw InputError(
        "--output is \"{}\", which is no folder.\nGive a folder for the converted data.",
        job.output);
  std::optional<LabelReview> review;
  if (job.model != nullptr)
    review.emplace(*job.model, job.output.empty() ? "outputs/review" : job.output, job.unlabelled);
  const Labels wanted = make_task(job.config)->labels();
  const std::vector<DatasetSource> sources = with_errors_as<DataError>([&] {
    const auto named = catalog_source(job.path);
    return named ? std::vector{*named} : sources_at(job.path, wanted);
  });
  const std::shared_ptr<const Task> task =
      make_task_for(labels_of(sources.front().format), job.config);
  DatasetReport report = check_sources(sources, *task, job);
  if (!job.convert.empty()) convert(report, sources, job);
  if (!job.sheet.empty()) write_sheet(report, *task, job);
  if (review) with_errors_as<DataError>([&] { review->run(report); });
  return report;
}

void require_usable(const DatasetReport& report, const CheckingJob& job) {
  std::string errors;
  for (const Split& split : report.splits) {
    if (!split.error.empty() && errors.find(split.error) == std::string::npos)
      errors += (errors.empty() ? "" : "\n") + split.error;
  }
  if (!errors.empty())
    throw DataError("{}{}", errors, job.convert.empty() ? "" : "\nNothing was converted.");
}

}  // namespace goshawk
