#include "goshawk/evaluation/error_split.h"

#include <fmt/format.h>
#include "goshawk/base/text.h"
#include "goshawk/evaluation/precision_envelope.h"

namespace goshawk {
namespace {

constexpr double kFound = 0.5;   // the IoU from which a box has found an object
constexpr double kNearby = 0.1;  // below this, it is on the background

enum Kind { kWrongClass, kPoorBox, kBoth, kDuplicate, kBackground, kMissed, kRight };

struct Judged {
  double score = 0;
  int category = 0;
  Kind kind = kRight;
  bool is_ignored = false;
  /// Of the object that it would find once corrected. Without one, a correction removes it.
  std::optional<int> corrected_category;
};

struct Tally {
  std::vector<Judged> detections;
  std::vector<int64_t> objects;  // these two by category
  std::vector<int64_t> missed;
};

/// Judges the detections of one image.
class Judge {
 public:
  explicit Judge(const Image& image) : image_(&image) {
    for (const Object& object : image.objects) {
      if (!object.crowd && !object.difficult) targets_.push_back({.object = &object});
    }
  }

  void add_to(Tally& tally, std::span<const Result> results) {
    std::vector<const Result*> wrong;
    for (const Result& result : results) {
      const auto [target, iou] = nearest(result, [&](const Target& one) {
        return !one.is_found && one.object->category == result.category;
      });
      if (iou < kFound) {
        wrong.push_back(&result);
        continue;
      }
      target->is_found = true;
      tally.detections.push_back({.score = result.score, .category = result.category});
    }
    for (const Result* result : wrong) tally.detections.push_back(error_of(*result));
    for (const auto& [object, is_found, is_explained] : targets_) {
      ++tally.objects[object->category];
      if (!is_found && !is_explained) ++tally.missed[object->category];
    }
  }

 private:
  struct Target {
    const Object* object;
    bool is_found = false;
    bool is_explained = false;  // by an error of another kind
  };

  template <class Filter>
  std::pair<Target*, double> nearest(const Result& result, const Filter& passes) {
    std::pair<Target*, double> best;
    for (Target& target : targets_) {
      const double iou = passes(target) ? target.object->box.iou(result.bounds()) : 0;
      if (iou > best.second) best = {&target, iou};
    }
    return best;
  }

  bool is_ignored(const Result& result) const {
    const Rect box = result.bounds();
    const auto covers = [&](const Object& one) {
      return one.box.overlap(box) > kFound * box.area();
    };
    return std::ranges::any_of(image_->ignored, covers) ||
           std::ranges::any_of(image_->objects, [&](const Object& one) {
             return (one.crowd || one.difficult) && one.category == result.category && covers(one);
           });
  }

  Judged error_of(const Result& result) {
    Judged judged{
        .score = result.score, .category = result.category, .is_ignored = is_ignored(result)};
    const auto is_own = [&](const Target& one) { return one.object->category == result.category; };
    const auto [own, own_iou] = nearest(result, is_own);
    const auto [other, other_iou] = nearest(result, std::not_fn(is_own));
    Target* meant = nullptr;
    if (own_iou >= kNearby && own_iou <= kFound) {
      std::tie(judged.kind, meant) = std::pair(kPoorBox, own);
    } else if (other_iou >= kFound) {
      std::tie(judged.kind, meant) = std::pair(kWrongClass, other);
    } else if (own_iou > kFound) {
      judged.kind = kDuplicate;
    } else {
      judged.kind = std::max(own_iou, other_iou) <= kNearby ? kBackground : kBoth;
    }
    if (meant != nullptr && !meant->is_found && !std::exchange(meant->is_explained, true))
      judged.corrected_category = meant->object->category;
    return judged;
  }

  const Image* image_;
  std::vector<Target> targets_;
};

/// With the errors of one kind corrected. A class with detections and no object counts as 0.
double mean_ap(const Tally& tally, std::optional<Kind> corrected) {
  std::vector<std::vector<double>> precisions(tally.objects.size());
  std::vector<double> detections(tally.objects.size());
  for (const Judged& judged : tally.detections) {
    const bool is_corrected = judged.kind == corrected;
    if (is_corrected ? !judged.corrected_category : judged.is_ignored) continue;
    const int category = is_corrected ? judged.corrected_category.value_or(0) : judged.category;
    ++detections[category];
    if (is_corrected || judged.kind == kRight)
      precisions[category].push_back(static_cast<double>(precisions[category].size() + 1) /
                                     detections[category]);
  }
  double sum = 0;
  int classes = 0;
  for (size_t i = 0; i < precisions.size(); ++i) {
    const auto objects =
        static_cast<double>(tally.objects[i] - (corrected == kMissed ? tally.missed[i] : 0));
    // In TIDE a recall of just 0.35 reaches that point, which COCO's rounding puts a little higher.
    sum += average_precision(precisions[i], objects * (1 - 1e-12));
    classes += objects > 0 || detections[i] > 0 ? 1 : 0;
  }
  return sum / std::max(classes, 1);
}

}  // namespace

std::string ErrorSplit::advice(double ap, double ap50) const {
  constexpr double kSmallGain = 0.03;
  const auto* const most = std::ranges::max_element(gains);
  const ErrorKind& kind = kErrorKinds[most - gains.begin()];
  if (ap50 < 0.1)
    return "The model finds hardly anything yet. Train for longer, and see that check_dataset's labels sit on their objects.";
  if (*most >= kSmallGain)
    return fmt::format("The costliest error is \"{}\". {}", lower_case(kind.meaning), kind.advice);
  if (ap50 - ap < 0.1) return "No kind of error costs much.";
  return fmt::format("The objects are found, and most is lost at higher IoUs. {}",
                     kErrorKinds[kPoorBox].advice);
}

ErrorSplit split_errors(const Dataset& truth, std::span<const Result> results, int limit) {
  Tally tally{.objects = std::vector<int64_t>(truth.categories.size())};
  tally.missed = tally.objects;
  for (int index = 0; const Image& image : truth.images) {
    const std::span<const Result> own =
        std::ranges::equal_range(results, index++, {}, &Result::image);
    Judge(image).add_to(tally, own.first(std::min<size_t>(own.size(), limit)));
  }
  std::ranges::stable_sort(tally.detections, std::greater(), &Judged::score);
  const double ap = mean_ap(tally, std::nullopt);
  ErrorSplit split;
  for (int kind = 0; double& gain : split.gains)
    gain = std::max(mean_ap(tally, static_cast<Kind>(kind++)) - ap, 0.0);
  return split;
}

}  // namespace goshawk
