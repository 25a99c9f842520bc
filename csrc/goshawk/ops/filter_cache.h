#pragma once

#include <map>

#include "goshawk/ops/convolution.h"

namespace goshawk::ops {

/// While one lives, this thread transforms each 3×3 filter only once. So no weight or gain may
/// change meanwhile. It holds four times the bytes of those filters.
class FilterCache {
 public:
  FilterCache();
  FilterCache(const FilterCache&) = delete;
  FilterCache& operator=(const FilterCache&) = delete;
  ~FilterCache();

  /// From the outermost cache of this thread, if there is one.
  static Tensor transformed(const Filters& filters);

 private:
  struct Entry {
    Tensor weight;  // held, so that no other takes its address
    Tensor transformed;
  };

  std::map<const c10::TensorImpl*, Entry> entries_;
};

}  // namespace goshawk::ops
