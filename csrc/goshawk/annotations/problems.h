#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace goshawk {

/// A kind of fault in a data set that needs no decision from the user.
struct Fault {
  std::string_view kind;     // for scripts: "clipped_box"
  std::string_view outcome;  // for people: what is wrong, and what is done about it
};

struct Problem {
  Fault fault;
  int64_t count = 0;
  std::vector<std::string> places;  // the first of them
};

/// The faults of a data set, counted by kind.
class Problems {
 public:
  /// Counts one. `place` returns where it is, and is called only for the first of a kind.
  template <class Place>
  void add(const Fault& fault, const Place& place) {
    auto problem =
        std::ranges::find(all_, fault.kind, [](const Problem& each) { return each.fault.kind; });
    if (problem == all_.end()) problem = all_.insert(problem, {.fault = fault});
    if (++problem->count <= kPlaces) problem->places.push_back(place());
  }

  const std::vector<Problem>& all() const { return all_; }

  /// The commonest of these kinds, with the count of them all; or nothing.
  std::optional<Problem> total_of(std::initializer_list<const Fault*> faults) const;

  /// A line for each kind, with a line break before it, that names up to `places` places.
  std::string summary(size_t places) const;

 private:
  static constexpr int64_t kPlaces = 100;

  std::vector<Problem> all_;
};

}  // namespace goshawk
