#pragma once

#include <cstdint>
#include <functional>

namespace goshawk {

/// The number of cores that this process may run on.
int usable_cores();

/// Calls `body(0)` to `body(count - 1)` on up to `threads` threads, this one among them. If calls
/// throw, it throws what the lowest of them threw; all below that one have run, and those above it
/// may not have.
void for_each_in_parallel(int64_t count, int threads, const std::function<void(int64_t)>& body);

}  // namespace goshawk
