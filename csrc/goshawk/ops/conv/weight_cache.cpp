#include "goshawk/ops/conv/weight_cache.h"

namespace goshawk::ops {
namespace {

thread_local WeightCache* outermost = nullptr;

}  // namespace

WeightCache::WeightCache(Entries* kept) : entries_(kept != nullptr ? kept : &own_) {
  if (outermost == nullptr) outermost = this;
}

WeightCache::~WeightCache() {
  if (outermost == this) outermost = nullptr;
}

Tensor WeightCache::kept(const Tensor& weight, Form form, const std::function<Tensor()>& prepare) {
  if (outermost == nullptr) return {};
  Entries& entries = *outermost->entries_;
  const auto [entry, is_new] = entries.try_emplace(
      {weight.storage().unsafeGetStorageImpl(), weight.storage_offset(), weight.numel(), form},
      Entry{.storage = weight.storage().getWeakStorageImpl()});
  if (is_new) {
    // Some weights are made for one call.
    std::erase_if(entries, [](const auto& one) { return one.second.storage.expired(); });
    return {};
  }
  if (!entry->second.prepared.defined()) entry->second.prepared = prepare();
  return entry->second.prepared;
}

}  // namespace goshawk::ops
