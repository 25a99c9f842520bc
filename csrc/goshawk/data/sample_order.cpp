#include "goshawk/data/sample_order.h"

#include <array>
#include <numeric>

namespace goshawk {

SampleOrder::SampleOrder(std::vector<uint8_t> groups, int batch_size, Random random)
    : groups_(std::move(groups)), batch_size_(batch_size), random_(random) {}

int SampleOrder::operator[](int64_t position) const {
  const int64_t pass = position / std::ssize(groups_);
  const std::scoped_lock lock(mutex_);
  if (pass != cached_pass_) cached_order_ = make_pass(pass);
  cached_pass_ = pass;
  return cached_order_[position % std::ssize(groups_)];
}

std::vector<int> SampleOrder::make_pass(int64_t pass) const {
  std::vector<int> shuffled(groups_.size());
  std::iota(shuffled.begin(), shuffled.end(), 0);
  random_.fork(pass).shuffle(shuffled);

  std::vector<int> order;
  std::array<std::vector<int>, 2> waiting;
  const auto release = [&](std::vector<int>& images) {
    order.insert(order.end(), images.begin(), images.end());
    images.clear();
  };
  const int64_t start = pass * std::ssize(groups_);
  for (const int image : shuffled) {
    if ((start + std::ssize(order)) % batch_size_ !=
        0) {  // completes the last batch of the pass before
      order.push_back(image);
      continue;
    }
    std::vector<int>& batch = waiting[groups_[image]];
    batch.push_back(image);
    if (std::ssize(batch) == batch_size_) release(batch);
  }
  for (std::vector<int>& rest : waiting) release(rest);
  return order;
}

}  // namespace goshawk
