#pragma once

#include <functional>
#include <map>

#include "goshawk/structures/boxes.h"

namespace goshawk::ops {

/// While one exists, this thread keeps each weight in the form that its kernel reads, so no weight
/// or scale may change meanwhile. That form is the Winograd transform, of four times the weight's
/// bytes, or else the packed matrix. It is kept only from its second use on, so that the first
/// result does not wait for that much fresh memory.
class WeightCache {
 public:
  enum class Form : uint8_t { kWinograd, kPacked };

  struct Entry {
    c10::weak_intrusive_ptr<c10::StorageImpl> storage;  // so that no other takes its address
    Tensor prepared;
  };
  using Entries = std::map<std::tuple<const c10::StorageImpl*, int64_t, int64_t, Form>, Entry>;

  /// `kept` lets the entries outlast it, for a model whose weights never change.
  explicit WeightCache(Entries* kept = nullptr);
  WeightCache(const WeightCache&) = delete;
  WeightCache& operator=(const WeightCache&) = delete;
  ~WeightCache();

  /// What `prepare` makes of `weight`, if this thread's outermost cache keeps it. Else undefined.
  static Tensor kept(const Tensor& weight, Form form, const std::function<Tensor()>& prepare);

 private:
  Entries own_;
  Entries* entries_;
};

}  // namespace goshawk::ops
