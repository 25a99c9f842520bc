#pragma once

#include <functional>
#include <string>

namespace goshawk {

/// The release number, such as "0.1.0".
std::string version();

/// Runs the body of a `main`. An exception becomes one message on standard error and the exit
/// status that its type stands for.
int run_program(const std::function<int()>& body) noexcept;

}  // namespace goshawk
