#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace goshawk {

/// A mistake in the arguments, config, data or weights; programs exit with status 2.
/// The message says what was expected, what was found, where, and on further lines what to change.
class InputError : public std::runtime_error {
 public:
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// Training has diverged and cannot go on; programs exit with status 3.
class DivergenceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace goshawk
