#pragma once

#include <ATen/core/Tensor.h>

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

namespace goshawk::ops {

/// Keeps memory once it has been touched. malloc hands large blocks back to the system, so every
/// training step would fault its activations in again, page by page.
///
/// Blocks are cut by best fit from large reservations, and merge again when freed. The memory held
/// thus follows the peak in use, however the sizes vary from step to step.
class MemoryPool {
 public:
  static constexpr size_t kAlignment = 64;

  MemoryPool() = default;
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  ~MemoryPool();

  /// Throws std::bad_alloc if the system has no more.
  void* allocate(size_t bytes);

  /// Returns false, and does nothing, if `block` is not from this pool.
  bool release(void* block);

  /// Gives the pages of the free blocks back to the system.
  void trim();

  size_t peak_bytes() const;

 private:
  struct Block {
    size_t size;
    bool free;
    bool starts_reservation;
  };
  using Blocks = std::map<std::byte*, Block>;

  void reserve(size_t bytes);
  void absorb_next(Blocks::iterator block);

  mutable std::mutex mutex_;
  Blocks blocks_;
  std::set<std::pair<size_t, std::byte*>> free_by_size_;
  std::vector<std::pair<void*, size_t>> reservations_;
  size_t used_ = 0;
  size_t peak_ = 0;
};

/// Makes large CPU tensors come from one MemoryPool from now on. This replaces LibTorch's allocator
/// for the whole process, so only a program's `main` may call it.
void use_caching_cpu_allocator();

/// An uninitialised float32 tensor from that pool, whichever allocator LibTorch has. The CPU's
/// kernels make their results so, and are thus as fast in a host's process as in the programs.
at::Tensor pooled_floats(at::IntArrayRef sizes,
                         at::MemoryFormat layout = at::MemoryFormat::Contiguous);

/// When this is destroyed, the pool gives back what is not in use.
std::shared_ptr<void> pool_lease();

/// The most bytes that pool has had in use, or nothing if LibTorch has another allocator.
std::optional<size_t> caching_allocator_peak_bytes();

}  // namespace goshawk::ops
