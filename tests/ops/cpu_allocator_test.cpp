#include "goshawk/ops/runtime/cpu_allocator.h"

#include <c10/core/CPUAllocator.h>

#include <span>

#include "goshawk/base/random.h"
#include "tests/support/tensors.h"

namespace goshawk::test {
namespace {

TEST(MemoryPool, BlocksNeverOverlapAndMergeWhenFreed) {
  ops::MemoryPool pool;
  void* const start = pool.allocate(1);
  ASSERT_TRUE(pool.release(start));

  Random random(0);
  std::vector<std::span<char>> blocks(50);
  const auto check_and_release = [&](size_t slot) {
    if (blocks[slot].empty()) return;
    EXPECT_EQ(std::ranges::count(blocks[slot], static_cast<char>(slot)), std::ssize(blocks[slot]));
    EXPECT_TRUE(pool.release(blocks[slot].data()));
  };
  for (int step = 0; step < 3000; ++step) {
    const size_t slot = random.below(blocks.size());
    check_and_release(slot);
    const size_t size = 1 + random.below(5000);
    blocks[slot] = {static_cast<char*>(pool.allocate(size)), size};
    std::ranges::fill(blocks[slot], static_cast<char>(slot));
    const auto offset = static_cast<size_t>(blocks[slot].data() - static_cast<char*>(start));
    EXPECT_EQ(offset % ops::MemoryPool::kAlignment, 0U);
    EXPECT_LT(offset, pool.peak_bytes() * 3 / 2);  // varying sizes do not make it creep
  }
  for (size_t slot = 0; slot < blocks.size(); ++slot) check_and_release(slot);
  EXPECT_EQ(pool.allocate(size_t{1} << 30), start);
  EXPECT_FALSE(pool.release(&random));
  EXPECT_THROW(pool.allocate(size_t{1} << 60), std::bad_alloc);
}

TEST(MemoryPool, TrimmingGivesBackOnlyWhatIsFree) {
  constexpr size_t kBytes = (1 << 20) + 100;
  ops::MemoryPool pool;
  std::array<std::span<char>, 3> blocks;
  for (std::span<char>& block : blocks) {
    block = {static_cast<char*>(pool.allocate(kBytes)), kBytes};
    std::ranges::fill(block, 1);
  }
  pool.release(blocks[1].data());
  pool.trim();
  EXPECT_EQ(std::ranges::count(blocks[0], 1) + std::ranges::count(blocks[2], 1), 2 * kBytes);
  EXPECT_EQ(blocks[1][kBytes / 2], 0);  // a fresh page
}

/// Gives LibTorch its allocator back after each test.
class CachingAllocator : public ::testing::Test {
 protected:
  ~CachingAllocator() override { c10::SetCPUAllocator(original, /*priority=*/1); }

  c10::Allocator* original = c10::GetCPUAllocator();
};

TEST_F(CachingAllocator, AskingForItsPeakDoesNotInstallIt) {
  EXPECT_EQ(ops::caching_allocator_peak_bytes(), std::nullopt);
  EXPECT_EQ(c10::GetCPUAllocator(), original);
}

TEST_F(CachingAllocator, ALargeTensorReusesTheMemoryOfTheLast) {
  ops::use_caching_cpu_allocator();
  const void* const first = at::ones({20'000'000}).const_data_ptr();
  const std::optional<size_t> peak = ops::caching_allocator_peak_bytes();
  EXPECT_GE(peak.value_or(0), 80'000'000U);
  EXPECT_EQ(at::ones({19'000'000}).const_data_ptr(), first);
  EXPECT_EQ(ops::caching_allocator_peak_bytes(), peak);
}

}  // namespace
}  // namespace goshawk::test
