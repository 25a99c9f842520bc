#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <string_view>
#include <utility>

namespace goshawk::log {

enum class Level { kInfo, kWarning };

void write(Level level, std::string_view message);

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kInfo, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kWarning, fmt::format(format, std::forward<Args>(args)...));
}

/// Prints the message that ends a program on standard error, and copies it to the log file.
void fatal(std::string_view message) noexcept;

/// Moves the log from standard error to standard output, for programs whose output it is.
void use_standard_output();

/// Appends the lines logged so far, and all later ones, to `file`.
void copy_to(const std::filesystem::path& file);

}  // namespace goshawk::log
