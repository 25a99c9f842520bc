#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace goshawk {

/// A SplitMix64 generator. Unlike the standard distributions, it draws the same numbers with every
/// compiler. Forking gives each use a stream of its own, so no draw depends on what else was drawn:
/// `Random(seed).fork("flip").fork(position).chance(0.5)`.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  /// An independent generator for this index or name. Does not advance this one.
  Random fork(uint64_t index) const { return Random(mix(mix(state_ + kStep) ^ index)); }
  Random fork(std::string_view name) const {
    Random stream = fork(name.size());
    for (const char letter : name) stream = stream.fork(static_cast<uint8_t>(letter));
    return stream;
  }

  uint64_t bits() { return mix(state_ += kStep); }

  /// Uniform in [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }

  /// Uniform in 0..count-1.
  uint64_t below(uint64_t count) { return bits() % count; }

  bool chance(double probability) { return uniform() < probability; }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (size_t left = items.size(); left > 1; --left)
      std::swap(items[left - 1], items[below(left)]);
  }

 private:
  static constexpr uint64_t kStep = 0x9E3779B97F4A7C15;

  static uint64_t mix(uint64_t x) {
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
  }

  uint64_t state_;
};

}  // namespace goshawk
