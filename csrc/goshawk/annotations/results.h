#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include <array>
#include "goshawk/annotations/dataset.h"
#include "goshawk/base/parallel.h"

namespace goshawk {

/// What is scored, like COCO's iouType.
enum class EvalType { kBoxes, kMasks, kKeypoints, kProposals, kSemantic };

constexpr std::array kEvalTypes = {EvalType::kBoxes, EvalType::kMasks, EvalType::kKeypoints,
                                   EvalType::kProposals, EvalType::kSemantic};

/// "bbox", "segm", "keypoints", "box_proposal" or "semantic".
std::string_view name_of(EvalType type);

/// Where a detection has a keypoint.
struct Keypoint {
  /// From this confidence on, it counts as found. A flat heat map of 56×56 gives 0.008.
  static constexpr double kSure = 0.1;

  double x = 0;
  double y = 0;
  double confidence = 1;  // the fraction of its heat map that lies about here
};

/// One detection in a data set's own terms: its images, categories and pixels.
struct Result {
  int image = 0;     // index into Dataset::images
  int category = 0;  // index into Dataset::categories
  double score = 0;
  std::optional<Rect> box;
  std::optional<Rle> mask;
  std::vector<Keypoint> keypoints;  // for each keypoint of its category

  /// The box, or else that of the mask.
  Rect bounds() const { return box || !mask ? box.value_or(Rect()) : bounds_of(*mask); }
};

/// Reads a COCO results file whose ids are those of `truth`, in parts that follow one another in
/// the file, and keeps nothing. `start(parts)` comes first, and again if reading has to start over.
/// Each part's thread then calls `take(part, result)` on its results, in order.
void read_result_parts(const std::filesystem::path& file, const Dataset& truth, EvalType type,
                       int threads, const std::function<void(size_t)>& start,
                       const std::function<void(size_t, Result&&)>& take);

/// Writes a COCO results file, with what that type scores. Proposals get no category, and a
/// category without keypoints has no results for keypoints.
void write_results(const std::filesystem::path& file, std::span<const Result> results,
                   const Dataset& truth, EvalType type, int threads = usable_cores());

}  // namespace goshawk
