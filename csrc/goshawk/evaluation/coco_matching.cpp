#include "goshawk/evaluation/coco_matching.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace goshawk::coco {
namespace {

template <class Visitor>
void for_each_case(Cases cases, Visitor visit) {
  for (; cases != 0; cases &= cases - 1) visit(std::countr_zero(cases));
}

}  // namespace

Matcher::Matcher(const Dataset& truth, const Targets& targets, std::span<const Candidates> parts,
                 int limit)
    : images_(truth.images.size()),
      limit_(limit),
      categories_(truth.categories.size()),
      taken_(targets.size()) {
  std::vector<size_t> counts(categories_.size());
  for (const Candidates& part : parts) {
    for (const Candidates::Detection& detection : part.detections) ++counts[detection.category];
  }
  for (size_t i = 0; i < counts.size(); ++i) categories_[i].reserve(counts[i]);
  for (const Candidates& part : parts) {
    const Overlap* overlaps = part.overlaps.data();
    for (const Candidates::Detection& detection : part.detections) {
      categories_[detection.category].push_back({.score = detection.score,
                                                 .sizes = detection.sizes,
                                                 .first_overlap = overlaps,
                                                 .overlaps = detection.overlaps,
                                                 .image = detection.image});
      overlaps += detection.overlaps;
    }
  }
}

/// In each case the detection takes the first unmatched target. Ignored targets come last.
Outcome Matcher::take_targets(std::span<const Overlap> overlaps) {
  Outcome outcome;
  for (const bool counting : {true, false}) {
    for (const Overlap& overlap : overlaps) {
      const Cases won = cases_of_iou(overlap.iou) & (counting ? overlap.counts : ~overlap.counts) &
                        ~taken_[overlap.target] & ~outcome.matched;
      if (!overlap.crowd) taken_[overlap.target] |= won;
      outcome.matched |= won;
      if (counting) outcome.hit |= won;
    }
  }
  return outcome;
}

template <class Visitor>
void Matcher::for_each_detection(int category, Visitor visit) {
  std::vector<Entry>& entries = categories_[category];
  if (entries.empty()) return;
  // This is the order of the precision curve, and within each image that of matching.
  std::ranges::stable_sort(entries, [](const Entry& a, const Entry& b) {
    return a.score != b.score ? a.score > b.score : a.image < b.image;
  });
  std::vector<int> ranks(images_);
  for (const Entry& entry : entries) {
    if (const int rank = ranks[entry.image]++; rank < limit_) visit(entry, rank);
  }
}

std::vector<Outcome> Matcher::outcomes(int category) {
  std::vector<Outcome> all;
  for_each_detection(category, [&](const Entry& entry, int /*rank*/) {
    all.emplace_back(take_targets({entry.first_overlap, entry.overlaps})).image = entry.image;
  });
  return all;
}

Tally Matcher::match(int category) {
  Tally tally;
  // Most detections match nothing, so a case's false positives are counted as those of its size
  // less those of them that matched.
  std::array<int64_t, kSizes> of_size{};
  std::array<int64_t, kCases> matched{};
  for_each_detection(category, [&](const Entry& entry, int rank) {
    for (int size = 0; size < kSizes; ++size)
      of_size[size] += static_cast<int64_t>(entry.sizes >> case_of(size, 0) & 1);
    if (entry.overlaps == 0) return;
    const Outcome outcome = take_targets({entry.first_overlap, entry.overlaps});
    for_each_case(outcome.matched & entry.sizes, [&](int index) { ++matched[index]; });
    for_each_case(outcome.hit, [&](int index) {
      std::vector<double>& precisions = tally.precisions[index];
      const auto hits = static_cast<double>(precisions.size() + 1);
      const auto misses = static_cast<double>(of_size[index / kThresholds] - matched[index]);
      precisions.push_back(hits / (hits + misses + std::numeric_limits<double>::epsilon()));
      for (size_t i = 0; i < kLowLimits.size(); ++i)
        tally.hits_within[i][index] += rank < kLowLimits[i] ? 1 : 0;
    });
  });
  return tally;
}

}  // namespace goshawk::coco
