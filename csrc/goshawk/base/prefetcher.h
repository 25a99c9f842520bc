#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <vector>

namespace goshawk {

/// Computes produce(first), ..., produce(end - 1) on worker threads, and hands the results out in
/// that order. At most two results per worker exist at once. With no workers, `next` does the work.
template <class T>
class Prefetcher {
 public:
  Prefetcher(std::function<T(int64_t)> produce, int64_t first, int64_t end, int workers)
      : produce_(std::move(produce)),
        end_(end),
        lookahead_(2 * int64_t{workers}),
        started_(first),
        taken_(first) {
    for (int i = 0; i < workers; ++i) {
      workers_.emplace_back([this](const std::stop_token& stop) { work(stop); });
    }
  }

  /// The next result, or nothing after the last. Throws what producing that result threw.
  std::optional<T> next() {
    if (taken_ >= end_) return std::nullopt;
    if (workers_.empty()) return produce_(taken_++);
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return finished_.contains(taken_); });
    auto result = finished_.extract(taken_++);
    changed_.notify_all();
    return result.mapped().get();
  }

 private:
  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return started_ < taken_ + lookahead_; }) &&
           !stop.stop_requested() && started_ < end_) {
      const int64_t index = started_++;
      lock.unlock();
      std::packaged_task<T(int64_t)> task(std::cref(produce_));
      task(index);
      lock.lock();
      finished_.emplace(index, task.get_future());
      changed_.notify_all();
    }
  }

  std::function<T(int64_t)> produce_;
  int64_t end_;
  int64_t lookahead_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  int64_t started_;
  int64_t taken_;
  std::map<int64_t, std::future<T>> finished_;
  std::vector<std::jthread> workers_;  // last, so that they stop before the rest goes
};

}  // namespace goshawk
