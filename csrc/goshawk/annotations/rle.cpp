#include "goshawk/annotations/rle.h"

#include <algorithm>
#include <utility>

namespace goshawk {
namespace {

// The compressed form writes a number in groups of five bits, lowest first, as letters from '0'.
constexpr int kGroupBits = 5;
constexpr int kGroupMask = 0x1F;
constexpr int kSignBit = 0x10;
constexpr int kContinues = 0x20;
constexpr int kMaxBits = 35;
constexpr size_t kAbsoluteRuns = 3;  // later runs are stored as differences from two runs back

/// Walks the runs of set pixels, each as the indices [begin, end).
class Spans {
 public:
  explicit Spans(const Rle& mask) : runs_(mask.runs) { advance(); }

  bool done() const { return next_ > runs_.size(); }

  void advance() {
    next_ += 2;
    if (done()) return;
    begin = end + runs_[next_ - 2];
    end = begin + runs_[next_ - 1];
  }

  uint32_t begin = 0;
  uint32_t end = 0;

 private:
  const std::vector<uint32_t>& runs_;
  size_t next_ = 0;
};

}  // namespace

Rle rle_from_toggles(const std::vector<uint32_t>& toggles, int height, int width) {
  const auto pixels = static_cast<uint32_t>(int64_t{height} * width);
  Rle mask{.height = height, .width = width};
  std::vector<uint32_t>& ends = mask.runs;
  for (const uint32_t toggle : toggles) {
    if (!ends.empty() && ends.back() == toggle) {
      ends.pop_back();
    } else if (toggle < pixels) {
      ends.push_back(toggle);
    }
  }
  ends.push_back(pixels);
  for (size_t i = ends.size() - 1; i > 0; --i) ends[i] -= ends[i - 1];
  return mask;
}

std::vector<uint32_t> toggles_of(const Rle& mask) {
  std::vector<uint32_t> toggles;
  for (Spans span(mask); !span.done(); span.advance()) {
    toggles.insert(toggles.end(), {span.begin, span.end});
  }
  return toggles;
}

std::vector<uint8_t> to_bitmap(const Rle& mask) {
  std::vector<uint8_t> bitmap(static_cast<size_t>(mask.height) * mask.width);
  for (Spans span(mask); !span.done(); span.advance()) {
    for (size_t i = span.begin; i < span.end; ++i) {
      bitmap[i % mask.height * mask.width + i / mask.height] = 1;
    }
  }
  return bitmap;
}

int64_t area_of(const Rle& mask) {
  int64_t area = 0;
  for (size_t i = 1; i < mask.runs.size(); i += 2) area += mask.runs[i];
  return area;
}

Rect bounds_of(const Rle& mask) {
  const uint32_t height = mask.height;
  uint32_t left = mask.width;
  uint32_t right = 0;
  uint32_t top = height;
  uint32_t bottom = 0;
  for (Spans span(mask); !span.done(); span.advance()) {
    if (span.begin == span.end) continue;
    const uint32_t first_column = span.begin / height;
    const uint32_t last_column = (span.end - 1) / height;
    const bool wraps = first_column != last_column;
    left = std::min(left, first_column);
    right = last_column + 1;
    top = std::min(top, wraps ? 0 : span.begin % height);
    bottom = std::max(bottom, wraps ? height : (span.end - 1) % height + 1);
  }
  if (right == 0) return {};
  return {.x = static_cast<double>(left),
          .y = static_cast<double>(top),
          .width = static_cast<double>(right - left),
          .height = static_cast<double>(bottom - top)};
}

int64_t overlap_of(const Rle& a, const Rle& b) {
  int64_t overlap = 0;
  for (Spans p(a), q(b); !p.done() && !q.done(); (p.end < q.end ? p : q).advance()) {
    overlap += std::max<int64_t>(int64_t{std::min(p.end, q.end)} - std::max(p.begin, q.begin), 0);
  }
  return overlap;
}

Rle union_of(const Rle& a, const Rle& b) {
  std::vector<uint32_t> toggles;
  for (Spans p(a), q(b); !p.done() || !q.done();) {
    Spans& first = q.done() || (!p.done() && p.begin <= q.begin) ? p : q;
    if (!toggles.empty() && first.begin <= toggles.back()) {
      toggles.back() = std::max(toggles.back(), first.end);
    } else {
      toggles.insert(toggles.end(), {first.begin, first.end});
    }
    first.advance();
  }
  return rle_from_toggles(toggles, a.height, a.width);
}

std::string encode_runs(const std::vector<uint32_t>& runs) {
  std::string text;
  for (size_t i = 0; i < runs.size(); ++i) {
    int64_t rest = int64_t{runs[i]} - (i < kAbsoluteRuns ? 0 : int64_t{runs[i - 2]});
    for (bool last = false; !last;) {
      const auto group = static_cast<int>(rest & kGroupMask);
      rest >>= kGroupBits;
      last = rest == ((group & kSignBit) != 0 ? -1 : 0);
      text += static_cast<char>('0' + group + (last ? 0 : kContinues));
    }
  }
  return text;
}

std::optional<std::vector<uint32_t>> decode_runs(std::string_view text) {
  std::vector<uint32_t> runs;
  int64_t number = 0;
  int bits = 0;
  for (const char letter : text) {
    const int group = letter - '0';
    if (group < 0 || group >= 2 * kContinues || bits >= kMaxBits) return std::nullopt;
    number |= int64_t{group & kGroupMask} << bits;
    bits += kGroupBits;
    if ((group & kContinues) != 0) continue;
    if ((group & kSignBit) != 0) number -= int64_t{1} << bits;
    if (runs.size() >= kAbsoluteRuns) number += runs[runs.size() - 2];
    if (!std::in_range<uint32_t>(number)) return std::nullopt;
    runs.push_back(static_cast<uint32_t>(number));
    number = bits = 0;
  }
  if (bits != 0) return std::nullopt;
  return runs;
}

}  // namespace goshawk
