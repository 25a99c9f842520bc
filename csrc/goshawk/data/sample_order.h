#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "goshawk/base/random.h"

namespace goshawk {

/// The endless order in which training sees its images: pass after pass, each image once in each.
/// Batch b is the positions from b · batch_size on, so it is always full and may span two passes.
/// Any position can be asked for, from any thread, and the answer depends on nothing asked before.
class SampleOrder {
 public:
  /// `groups` has 0 or 1 for each image. Batches keep to one group, but for those where passes
  /// meet.
  SampleOrder(std::vector<uint8_t> groups, int batch_size, Random random);

  /// The image at this position.
  int operator[](int64_t position) const;

 private:
  std::vector<int> make_pass(int64_t pass) const;

  std::vector<uint8_t> groups_;
  int64_t batch_size_;
  Random random_;

  mutable std::mutex mutex_;
  mutable int64_t cached_pass_ = -1;
  mutable std::vector<int> cached_order_;
};

}  // namespace goshawk
