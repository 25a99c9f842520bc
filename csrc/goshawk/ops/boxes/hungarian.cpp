#include "goshawk/ops/boxes/hungarian.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include "goshawk/base/activity.h"
#include "goshawk/ops/runtime/parallel.h"

namespace goshawk::ops {
namespace {

constexpr int64_t kFree = -1;

/// Row-major and finite, with no more rows than columns.
struct CostMatrix {
  std::vector<double> values;
  int64_t rows;
  int64_t columns;
};

CostMatrix matrix_of(const float* costs, int64_t objects, int64_t queries) {
  double largest = 0;
  for (const float cost : std::span(costs, objects * queries)) {
    if (std::isfinite(cost)) largest = std::max<double>(largest, std::abs(cost));
  }
  const auto [rows, columns] = std::minmax(objects, queries);
  const double worst = 2 * largest * static_cast<double>(rows) + 1;
  CostMatrix matrix{
      .values = std::vector<double>(objects * queries), .rows = rows, .columns = columns};
  for (int64_t object = 0; object < objects; ++object) {
    for (int64_t query = 0; query < queries; ++query, ++costs) {
      matrix.values[objects <= queries ? object * queries + query : query * objects + object] =
          std::isfinite(*costs) ? *costs : worst;
    }
  }
  return matrix;
}

/// The state of Dijkstra's search, by column.
struct Search {
  std::vector<double> distances;
  std::vector<int64_t> reached_from;
  std::vector<char> is_settled;

  /// Goes on from the column `last` through a row's `costs`. Returns the nearest open column.
  int64_t relax(const double* costs, double so_far, int64_t last, std::span<const double> prices,
                std::span<const int64_t> row_of) {
    int64_t nearest = kFree;
    for (int64_t column = 0; column < std::ssize(prices); ++column) {
      if (is_settled[column] != 0) continue;
      if (const double distance = so_far + costs[column] - prices[column];
          distance < distances[column]) {
        distances[column] = distance;
        reached_from[column] = last;
      }
      // Among ties, a free column ends the search at once.
      if (nearest == kFree || distances[column] < distances[nearest] ||
          (distances[column] == distances[nearest] && row_of[nearest] != kFree))
        nearest = column;
    }
    return nearest;
  }
};

/// The row of each column. Rows join one at a time, each along its shortest augmenting path, which
/// Dijkstra's search finds in the reduced costs (Jonker and Volgenant, 1987).
std::vector<int64_t> solve(const CostMatrix& matrix) {
  const int64_t columns = matrix.columns;
  std::vector<int64_t> row_of(columns, kFree);
  std::vector<double> prices(columns);
  Search search{
      .distances = prices, .reached_from = row_of, .is_settled = std::vector<char>(columns)};
  auto& [distances, reached_from, is_settled] = search;
  for (int64_t joining = 0; joining < matrix.rows; ++joining) {
    std::ranges::fill(distances, std::numeric_limits<double>::infinity());
    std::ranges::fill(is_settled, 0);
    int64_t last = kFree;
    do {  // each round settles a column, so it ends whatever the costs are
      const double* const costs =
          &matrix.values[(last == kFree ? joining : row_of[last]) * columns];
      const double so_far = last == kFree ? 0 : distances[last] - (costs[last] - prices[last]);
      last = search.relax(costs, so_far, last, prices, row_of);
      is_settled[last] = 1;
    } while (row_of[last] != kFree);

    for (int64_t column = 0; column < columns; ++column) {
      if (is_settled[column] != 0) prices[column] += distances[column] - distances[last];
    }
    for (int64_t column = last; column != kFree; column = reached_from[column])
      row_of[column] = reached_from[column] == kFree ? joining : row_of[reached_from[column]];
  }
  return row_of;
}

/// One image's part of the work.
struct Matching {
  const float* costs;
  int64_t objects;
  std::span<int64_t> object_of;  // by query
};

void run(const Matching& matching) {
  const auto& [costs, objects, object_of] = matching;
  std::ranges::fill(object_of, kFree);
  const std::vector<int64_t> row_of = solve(matrix_of(costs, objects, std::ssize(object_of)));
  if (objects <= std::ssize(object_of)) {
    std::ranges::copy(row_of, object_of.begin());
    return;
  }
  for (int64_t object = 0; object < objects; ++object) {
    if (row_of[object] != kFree) object_of[row_of[object]] = object;
  }
}

}  // namespace

std::vector<Tensor> hungarian_match(at::TensorList costs, const Tensor& counts) {
  const int64_t images = counts.size(0);
  std::vector<Tensor> all = {counts.to(at::kFloat)};
  std::vector<int64_t> lengths;
  int64_t total = 0;
  for (const Tensor& one : costs) {
    TORCH_CHECK(one.dim() >= 3 && one.size(-3) == images && one.numel() > 0,
                "hungarian_match: costs ", one.sizes(), " do not fit ", images, " images");
    all.push_back(one.detach().to(at::kFloat).flatten());
    total += lengths.emplace_back(one.numel() / one.size(-2));
  }
  const Tensor on_host = [&] {
    const ActivityFlag waiting(&Activity::waiting);  // an all-reduce may be queued before it
    return at::cat(all).cpu();
  }();

  const Tensor found = at::empty({total}, at::kLong);
  const auto* const objects = on_host.const_data_ptr<float>();
  const float* next_costs = objects + images;
  auto* next_found = found.data_ptr<int64_t>();
  std::vector<Matching> matchings;
  for (const Tensor& one : costs) {
    const int64_t slots = one.size(-2);
    const int64_t queries = one.size(-1);
    for (int64_t i = 0; i < one.numel() / slots / queries; ++i) {
      matchings.push_back({.costs = next_costs,
                           .objects = std::min(static_cast<int64_t>(objects[i % images]), slots),
                           .object_of = std::span(next_found, queries)});
      next_costs += slots * queries;
      next_found += queries;
    }
  }
  for_each_task(std::ssize(matchings), [&](int64_t i) { run(matchings[i]); });

  std::vector<Tensor> matches = found.to(counts.device()).split_with_sizes(lengths);
  for (size_t i = 0; i < matches.size(); ++i)
    matches[i] = matches[i].view(costs[i].select(-2, 0).sizes());
  return matches;
}

}  // namespace goshawk::ops
