#include "goshawk/ops/runtime/cpu_allocator.h"

#include <ATen/EmptyTensor.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/alloc_cpu.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <new>

namespace goshawk::ops {
namespace {

constexpr size_t kReservation = size_t{1} << 30;  // address space; untouched pages cost nothing
constexpr size_t kLeastPooled = size_t{1} << 15;  // malloc keeps smaller blocks by itself

MemoryPool& process_pool() {
  static auto* const pool = new MemoryPool;  // never destroyed: static tensors may outlive it
  return *pool;
}

class CachingAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    void* const data =
        bytes < kLeastPooled ? c10::alloc_cpu(bytes) : process_pool().allocate(bytes);
    return {data, data, &release, c10::Device(c10::DeviceType::CPU)};
  }

  c10::DeleterFnPtr raw_deleter() const override { return &release; }

  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

 private:
  static void release(void* data) {
    if (!process_pool().release(data)) c10::free_cpu(data);
  }
};

CachingAllocator* caching_allocator() {
  static auto* const allocator = new CachingAllocator;  // never destroyed, like the pool
  return allocator;
}

}  // namespace

MemoryPool::~MemoryPool() {
  for (const auto& [start, size] : reservations_) ::munmap(start, size);
}

void* MemoryPool::allocate(size_t bytes) {
  const size_t size = (std::max<size_t>(bytes, 1) + kAlignment - 1) / kAlignment * kAlignment;
  const std::scoped_lock lock(mutex_);
  if (free_by_size_.empty() || free_by_size_.rbegin()->first < size)
    reserve(std::max(size, kReservation));
  const auto [available, start] =
      free_by_size_.extract(free_by_size_.lower_bound({size, nullptr})).value();
  Block& block = blocks_.at(start);
  block.size = size;
  block.free = false;
  if (available > size) {
    blocks_[start + size] = {.size = available - size, .free = true, .starts_reservation = false};
    free_by_size_.emplace(available - size, start + size);
  }
  used_ += size;
  peak_ = std::max(peak_, used_);
  return start;
}

bool MemoryPool::release(void* block) {
  const std::scoped_lock lock(mutex_);
  const auto found = blocks_.find(static_cast<std::byte*>(block));
  if (found == blocks_.end()) return false;
  used_ -= found->second.size;
  found->second.free = true;
  free_by_size_.emplace(found->second.size, found->first);
  absorb_next(found);
  if (found != blocks_.begin()) absorb_next(std::prev(found));
  return true;
}

void MemoryPool::trim() {
  const auto page = static_cast<size_t>(::sysconf(_SC_PAGESIZE));
  const std::scoped_lock lock(mutex_);
  for (auto [size, block] : free_by_size_) {
    if (void* start = block; std::align(page, page, start, size) != nullptr)
      ::madvise(start, size / page * page, MADV_DONTNEED);
  }
}

size_t MemoryPool::peak_bytes() const {
  const std::scoped_lock lock(mutex_);
  return peak_;
}

void MemoryPool::reserve(size_t bytes) {
  void* const memory =
      ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  ::madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  reservations_.emplace_back(memory, bytes);
  auto* const start = static_cast<std::byte*>(memory);
  blocks_[start] = {.size = bytes, .free = true, .starts_reservation = true};
  free_by_size_.emplace(bytes, start);
}

void MemoryPool::absorb_next(Blocks::iterator block) {
  const auto next = std::next(block);
  if (next == blocks_.end() || !block->second.free || !next->second.free ||
      next->second.starts_reservation) {
    return;
  }
  free_by_size_.erase({block->second.size, block->first});
  free_by_size_.erase({next->second.size, next->first});
  block->second.size += next->second.size;
  free_by_size_.emplace(block->second.size, block->first);
  blocks_.erase(next);
}

void use_caching_cpu_allocator() {
  if (c10::GetCPUAllocator() != caching_allocator())
    c10::SetCPUAllocator(caching_allocator(), /*priority=*/1);
}

at::Tensor pooled_floats(at::IntArrayRef sizes, at::MemoryFormat layout) {
  // A pool would hide overruns from the sanitizer.

  c10::Allocator* const allocator =
      C10_ASAN_ENABLED != 0 ? c10::GetCPUAllocator() : caching_allocator();
  return at::detail::empty_generic(sizes, allocator, c10::DispatchKeySet(c10::DispatchKey::CPU),
                                   at::kFloat, layout);
}

std::shared_ptr<void> pool_lease() {
  return {&process_pool(), [](MemoryPool* pool) { pool->trim(); }};
}

std::optional<size_t> caching_allocator_peak_bytes() {
  if (c10::GetCPUAllocator() != caching_allocator()) return std::nullopt;
  return process_pool().peak_bytes();
}

}  // namespace goshawk::ops
