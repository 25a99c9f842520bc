#include "goshawk/base/progress.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "goshawk/base/activity.h"
#include "goshawk/base/log.h"
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

constexpr double kSecondsPerRedraw = 0.1;
constexpr double kSecondsPerLogLine = 30;
constexpr int kBarWidth = 24;
constexpr const char* kEraseLine = "\r\x1b[K";

}  // namespace

Progress::Progress(std::string task, std::string unit)
    : task_(std::move(task)), unit_(std::move(unit)), on_terminal_(::isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (drawn_) std::fputs(kEraseLine, stderr);
}

void Progress::update(double done, double total) {
  note_progress();
  if (log::is_muted()) return;
  if (since_shown_.seconds() < (on_terminal_ ? kSecondsPerRedraw : kSecondsPerLogLine)) return;
  since_shown_ = {};
  const double share = total > 0 ? std::min(done / total, 1.0) : 0;
  const std::string state =
      share > 0 ? fmt::format("{:.0f}/{:.0f} {}  eta: {}", done, total, unit_,
                              clock_time(since_start_.seconds() * (1 - share) / share))
                : fmt::format("{:.0f} {}", done, unit_);
  if (!on_terminal_) {
    log::info("{}: {}", task_, state);
    return;
  }
  const std::string bar(static_cast<size_t>(share * kBarWidth), '#');
  fmt::print(stderr, "{}{} [{:<{}}] {}", kEraseLine, task_, bar, kBarWidth, state);
  drawn_ = true;
}

}  // namespace goshawk
