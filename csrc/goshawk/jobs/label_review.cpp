#include "goshawk/jobs/label_review.h"

#include "goshawk/base/error.h"
#include "goshawk/base/log.h"
#include "goshawk/base/progress.h"
#include "goshawk/data/io/decode.h"
#include "goshawk/data/preparation/dataset_checks.h"
#include "goshawk/report/drawing.h"
#include "goshawk/report/page.h"
#include "goshawk/report/pages/label_review.h"

namespace goshawk {
namespace {

constexpr std::array kFiles = {"label_mistakes.html", "label_mistakes.csv", "to_label.html",
                               "to_label.csv"};

/// A class with a quarter of the commonest one's objects counts twice.
std::vector<double> rarities(const ClassTable& classes, std::span<const Dataset* const> sets) {
  constexpr double kMost = 4;
  std::vector<double> counts(classes.size());
  for (const Dataset* set : sets) {
    const std::vector<int> labels = classes.labels_for(*set);
    for (size_t i = 0; const int64_t objects : objects_per_category(*set))
      counts[labels[i++]] += static_cast<double>(objects);
  }
  counts.erase(counts.begin());
  for (const double most = std::ranges::max(counts); double& count : counts)
    count = count > 0 ? std::min(std::sqrt(most / count), kMost) : 1;
  return counts;
}

}  // namespace

LabelReview::LabelReview(const TrainedModel& model, const fs::path& output,
                         std::span<const fs::path> unlabelled)
    : model_(&model), folder_(output, "review", "Choose another --output.") {
  for (const char* name : kFiles) folder_.require_writable(name);
  if (!unlabelled.empty()) unlabelled_ = find_inputs(unlabelled, {}).readable;
  std::erase_if(unlabelled_,
                [](const PredictionInput& input) { return input.is_video || input.page; });
}

void LabelReview::run(DatasetReport& report) {
  std::vector<const Dataset*> sets;
  for (const DatasetReport::Split& split : report.splits) {
    if (split.error.empty()) sets.push_back(&split.dataset);
  }
  if (sets.empty()) return;
  if (model_->predictor().task().eval_types().front() == EvalType::kBoxes) {
    rank_mistakes(sets, report);
  } else {
    report.warnings.emplace_back(
        "Only a detector with classes ranks label mistakes. For this model, see the worst images in test_net's report.");
  }
  if (!unlabelled_.empty()) rank_images(sets, report);
}

Predictions LabelReview::predict(const cv::Mat& pixels) const {
  return std::move(model_->predict({&pixels, 1}).front());
}

void LabelReview::rank_mistakes(std::span<const Dataset* const> sets, DatasetReport& report) {
  const ClassTable classes(model_->predictor().classes(), model_->class_choice());
  const std::vector<double>& pixel_range = model_->config().input.pixel_range;
  std::vector<RankedMistake> mistakes;
  for (const Dataset* set : sets) {
    if (auto warning = unknown_classes_warning(*set, classes))
      report.warnings.push_back(std::move(*warning));
    const std::vector<std::optional<int>> category_of = classes.categories_in(*set);
    std::vector<Category> categories = set->categories;
    for (size_t label = 1; const Category& own : classes.classes()) {
      if (const std::optional<int> category = category_of[label++])
        categories[*category].threshold = own.threshold.value_or(kUsualThreshold);
    }
    Progress progress(set->name, "images");
    for (double done = 0; const Image& image : set->images) {
      progress.update(done++, static_cast<double>(set->images.size()));
      if (image.unreadable) continue;
      std::vector<Result> found = predict(decode_image(image, pixel_range)).objects;
      std::erase_if(found, [&](const Result& one) { return !category_of[one.category + 1]; });
      for (Result& one : found) one.category = category_of[one.category + 1].value_or(0);
      for (LabelMistake& mistake : find_label_mistakes(image, found, categories))
        mistakes.push_back({.dataset = set, .image = &image, .mistake = std::move(mistake)});
    }
  }
  std::ranges::stable_sort(mistakes, std::greater(),
                           [](const RankedMistake& one) { return one.mistake.doubt; });
  for (RankedMistake& one : mistakes | std::views::take(kPicturesOfRanking))
    one.picture = draw_mistake(decode_image(*one.image, pixel_range), one);
  folder_.write(kFiles[0], whole_page(mistakes_page(mistakes)));
  folder_.write(kFiles[1], mistakes_table(mistakes).bytes());
  report.label_mistakes = folder_.path() / kFiles[0];
}

void LabelReview::rank_images(std::span<const Dataset* const> sets, DatasetReport& report) {
  const std::vector<Category>& classes = model_->predictor().classes();
  const std::vector<double>& pixel_range = model_->config().input.pixel_range;
  const std::vector<double> weights = rarities(ClassTable(classes), sets);
  std::vector<Category> lenient = classes;  // the pictures show the doubtful objects too
  for (Category& category : lenient)
    category.threshold = category.threshold.value_or(kUsualThreshold) * 0.6;
  std::set<fs::path> seen;
  for (const Dataset* set : sets) {
    for (const Image& image : set->images) seen.insert(fs::weakly_canonical(image.file));
  }
  std::vector<RankedImage> images;
  Progress progress("Unlabelled", "images");
  for (double done = 0; const PredictionInput& input : unlabelled_) {
    progress.update(done++, static_cast<double>(unlabelled_.size()));
    if (!seen.insert(fs::weakly_canonical(input.file)).second) continue;
    try {
      const cv::Mat pixels = decode_upright(input.file, pixel_range);
      const Predictions found = predict(pixels);
      const Predictions sure = Predictions(found).from_thresholds(classes);
      const double value = value_of_labelling(Predictions(found).as_results(), classes, weights);
      const auto place =
          std::ranges::upper_bound(images, value, std::greater(), &RankedImage::value);
      images.insert(
          place, {.file = input.file,
                  .value = value,
                  .objects = sure.objects.size(),
                  .picture = draw_small_predictions(
                      pixels, Predictions(found).from_thresholds(lenient), classes, {400, 400})});
      for (RankedImage& image : images | std::views::drop(kPicturesOfRanking))
        image.picture.release();
    } catch (const InputError& error) {
      report.warnings.emplace_back(error.what());
    }
  }
  folder_.write(kFiles[2], whole_page(images_page(images)));
  folder_.write(kFiles[3], images_table(images).bytes());
  report.to_label = folder_.path() / kFiles[2];
}

}  // namespace goshawk
