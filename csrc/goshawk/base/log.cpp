#include "goshawk/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/ringbuffer_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <atomic>
#include <cstdio>
#include <memory>
#include <mutex>
#include <string>

#include "goshawk/base/error.h"

namespace goshawk::log {
namespace {

constexpr size_t kBacklogLines = 1000;

std::atomic<int> muted_rank;

template <class Sink, class... Args>
std::shared_ptr<Sink> make_sink(Args&&... args) {
  auto sink = std::make_shared<Sink>(std::forward<Args>(args)...);
  sink->set_pattern("%Y-%m-%d %H:%M:%S,%e goshawk %v");
  return sink;
}

struct Sinks {
  std::mutex mutex;
  spdlog::sink_ptr console = make_sink<spdlog::sinks::stderr_sink_st>();
  // A run is checked before it may touch its output folder, so its first lines wait here.
  std::shared_ptr<spdlog::sinks::ringbuffer_sink_st> backlog =
      make_sink<spdlog::sinks::ringbuffer_sink_st>(kBacklogLines);
  spdlog::sink_ptr file = backlog;
};

Sinks& sinks() {
  static Sinks instance;
  return instance;
}

std::string indented(std::string_view message) {
  std::string text;
  for (const char letter : message) {
    text += letter;
    if (letter == '\n') text += "  ";
  }
  return text;
}

/// Goes through a logger so that a sink that cannot write is reported and does not end the run.
void emit(spdlog::sinks_init_list targets, std::string_view label, std::string_view message) {
  spdlog::logger logger("goshawk", targets);
  logger.info("{}: {}", label, indented(message));
  logger.flush();
}

}  // namespace

void write(Level level, std::string_view message) {
  if (is_muted()) return;
  const std::scoped_lock lock(sinks().mutex);
  emit({sinks().console, sinks().file}, level == Level::kInfo ? "INFO" : "WARNING", message);
}

void mute(int rank) {
  muted_rank = rank;
}

bool is_muted() {
  return muted_rank != 0;
}

void warn_from_any_rank(std::string_view message) {
  const std::scoped_lock lock(sinks().mutex);
  emit({sinks().console, sinks().file},
       is_muted() ? fmt::format("WARNING from rank {}", muted_rank.load()) : "WARNING", message);
}

void fatal(std::string_view message) noexcept {
  try {
    fmt::print(stderr, "error: {}\n", indented(message));
    fatal_to_file(message);
  } catch (const std::exception&) {
    std::fputs("error: the program failed, and so did reporting why\n", stderr);
  }
}

void fatal_to_file(std::string_view message) {
  const std::scoped_lock lock(sinks().mutex);
  emit({sinks().file}, "ERROR", message);
}

void use_standard_output() {
  const std::scoped_lock lock(sinks().mutex);
  sinks().console = make_sink<spdlog::sinks::stdout_sink_st>();
}

void copy_to(const std::filesystem::path& file) {
  const std::scoped_lock lock(sinks().mutex);
  try {
    const auto sink = make_sink<spdlog::sinks::basic_file_sink_st>(file.string());
    if (sinks().file == sinks().backlog) {
      for (const auto& line : sinks().backlog->last_raw()) sink->log(line);
    }
    sink->flush();
    sinks().file = sink;
  } catch (const spdlog::spdlog_ex& error) {
    throw InputError("cannot write the log: {}.\nChoose another OUTPUT_DIR.", error.what());
  }
}

}  // namespace goshawk::log
