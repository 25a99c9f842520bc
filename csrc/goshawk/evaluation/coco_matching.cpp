#include "goshawk/evaluation/coco_matching.h"

#include <algorithm>
#include <functional>

namespace goshawk::coco {
namespace {

/// Both ends count, so an area of exactly 32² is small and medium.
bool has_size(double area, int size) {
  constexpr std::array<std::array<double, 2>, kSizes> kRanges = {
      {{0, 1e10}, {0, 32 * 32}, {32 * 32, 96 * 96}, {96 * 96, 1e10}}};
  return area >= kRanges[size][0] && area <= kRanges[size][1];
}

/// Rounded as numpy.linspace rounds, since an IoU can equal a threshold.
double threshold(int index) {
  return index == kThresholds - 1 ? 0.95 : index * ((0.95 - 0.5) / (kThresholds - 1)) + 0.5;
}

/// The box or mask on which IoU is measured.
struct Shape {
  Rect box;
  const Rle* mask = nullptr;
  double area = 0;

  explicit Shape(const Rect& rect) : box(rect), area(rect.width * rect.height) {}
  explicit Shape(const Rle& pixels)
      : box(bounds_of(pixels)), mask(&pixels), area(static_cast<double>(area_of(pixels))) {}
};

/// Against a crowd, only the detection's own area counts as the union.
double iou(const Shape& detection, const Shape& object, bool crowd) {
  const Rect& a = detection.box;
  const Rect& b = object.box;
  const double width = std::min(a.x + a.width, b.x + b.width) - std::max(a.x, b.x);
  const double height = std::min(a.y + a.height, b.y + b.height) - std::max(a.y, b.y);
  if (width <= 0 || height <= 0) return 0;
  const double overlap = detection.mask != nullptr && object.mask != nullptr
                             ? static_cast<double>(overlap_of(*detection.mask, *object.mask))
                             : width * height;
  return overlap / (crowd ? detection.area : detection.area + object.area - overlap);
}

Shape shape_of(const Result& result, Task task) {
  if (result.mask && task == Task::kMasks) return Shape(*result.mask);
  return Shape(!result.box && result.mask ? bounds_of(*result.mask) : result.box.value_or(Rect{}));
}

/// As in the COCO API, a detection that has a box takes its size from it, whatever the task.
double size_of(const Result& result) {
  if (result.box) return result.box->width * result.box->height;
  return result.mask ? static_cast<double>(area_of(*result.mask)) : 0;
}

struct Target {
  const Object* object;
  double area;
  bool crowd;
  bool never_counts;
  bool ignored;  // at the size being scored
  bool taken;
};

std::vector<Target> targets_of(const Image& image, std::span<const Object* const> objects,
                               Task task) {
  std::vector<Target> targets;
  targets.reserve(objects.size() + image.ignored.size());
  for (const Object* object : objects) {
    const bool is_region = object->crowd || (task == Task::kMasks && !object->has_mask());
    targets.push_back({.object = object,
                       .area = area_of(*object, image),
                       .crowd = is_region,
                       .never_counts = is_region || object->difficult});
  }
  for (const Object& object : image.ignored)
    targets.push_back({.object = &object, .crowd = true, .never_counts = true});
  return targets;
}

/// Row by row, the IoU of each detection with each target. One that has no mask is met by boxes.
std::vector<double> iou_table(const Image& image, std::span<const Target> targets,
                              std::span<const Result* const> detections, Task task) {
  std::vector<double> table;
  if (targets.empty() || detections.empty()) return table;
  std::vector<Rle> masks;
  masks.reserve(targets.size());  // the shapes point into it
  std::vector<Shape> shapes;
  shapes.reserve(targets.size());
  for (const Target& target : targets) {
    const Object& object = *target.object;
    shapes.push_back(task == Task::kMasks && object.has_mask()
                         ? Shape(masks.emplace_back(mask_of(object, image)))
                         : Shape(object.box));
  }
  for (const Result* detection : detections) {
    const Shape shape = shape_of(*detection, task);
    for (size_t i = 0; i < targets.size(); ++i)
      table.push_back(
          iou(shapes[i].mask != nullptr ? shape : Shape(shape.box), shapes[i], targets[i].crowd));
  }
  return table;
}

/// The free object of highest IoU, the last among equals. One that counts beats any that is
/// ignored.
Target* best_target(std::span<Target> targets, std::span<const double> ious, double least_iou) {
  for (const bool ignored : {false, true}) {
    Target* best = nullptr;
    for (size_t i = 0; i < targets.size(); ++i) {
      Target& target = targets[i];
      if (target.ignored != ignored || (target.taken && !target.crowd) || ious[i] < least_iou)
        continue;
      least_iou = ious[i];
      best = &target;
    }
    if (best != nullptr) return best;
  }
  return nullptr;
}

}  // namespace

void match_image(const Image& image, std::span<const Object* const> objects,
                 std::vector<const Result*> detections, Task task, int limit, Tally& tally) {
  std::ranges::stable_sort(detections, std::greater(), &Result::score);
  detections.resize(std::min<size_t>(detections.size(), limit));
  std::vector<Target> targets = targets_of(image, objects, task);
  const std::vector<double> ious = iou_table(image, targets, detections, task);

  std::vector<double> areas;
  for (int rank = 0; const Result* detection : detections) {
    tally.outcomes.push_back({.score = detection->score, .rank = rank++});
    areas.push_back(size_of(*detection));
  }
  const std::span<Outcome> outcomes = std::span(tally.outcomes).last(detections.size());

  for (int size = 0; size < kSizes; ++size) {
    for (Target& target : targets)
      target.ignored = target.never_counts || !has_size(target.area, size);
    tally.objects[size] += std::ranges::count(targets, false, &Target::ignored);
    for (int t = 0; t < kThresholds; ++t) {
      for (Target& target : targets) target.taken = false;
      for (size_t d = 0; d < outcomes.size(); ++d) {
        const auto row = std::span(ious).subspan(d * targets.size(), targets.size());
        Target* const target = best_target(targets, row, threshold(t));
        outcomes[d].matched[size][t] = target != nullptr;
        outcomes[d].ignored[size][t] =
            target != nullptr ? target->ignored : !has_size(areas[d], size);
        if (target != nullptr) target->taken = true;
      }
    }
  }
}

}  // namespace goshawk::coco
