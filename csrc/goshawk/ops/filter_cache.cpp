#include "goshawk/ops/filter_cache.h"

#include "goshawk/ops/winograd.h"

namespace goshawk::ops {
namespace {

thread_local FilterCache* outermost = nullptr;

}  // namespace

FilterCache::FilterCache() {
  if (outermost == nullptr) outermost = this;
}

FilterCache::~FilterCache() {
  if (outermost == this) outermost = nullptr;
}

Tensor FilterCache::transformed(const Filters& filters) {
  if (outermost == nullptr) return winograd_filters(filters);
  Entry& entry = outermost->entries_[filters.weight.unsafeGetTensorImpl()];
  if (!entry.weight.defined()) {
    entry.weight = filters.weight;
    return winograd_filters(filters);
  }
  if (!entry.transformed.defined()) entry.transformed = winograd_filters(filters);
  return entry.transformed;
}

}  // namespace goshawk::ops
