#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace goshawk {

/// A validation set, as metrics.jsonl names it.
struct ScoredSet {
  std::string name;
  std::string fingerprint;  // its digest; empty if it is not known
};

/// The headline score of each validation set at each iteration. Scores from before a set was edited
/// cannot be compared with later ones, and are forgotten.
class ScoreHistory {
 public:
  using ByIteration = std::map<int64_t, double>;

  ScoreHistory() = default;

  /// From the lines of metrics.jsonl, up to that iteration.
  ScoreHistory(const std::string& metrics, int64_t last);

  void add(const ScoredSet& set, int64_t iteration, double score);
  void drop_after(int64_t iteration);

  /// Scores that have no fingerprint are taken for the set's.
  ByIteration scores(const ScoredSet& set) const;

  /// Whether that iteration has a score with just this fingerprint.
  bool has_verified(const ScoredSet& set, int64_t iteration) const;

  /// Whether the last `patience` validations brought no better score. Never, for a patience of 0.
  bool has_stalled(const ScoredSet& set, int patience) const;

 private:
  struct Series {
    std::string fingerprint;
    ByIteration scores;
  };

  std::map<std::string, Series> series_;
};

}  // namespace goshawk
