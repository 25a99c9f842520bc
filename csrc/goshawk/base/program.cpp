#include "goshawk/base/program.h"

#include <csignal>
#include <new>

#include "goshawk/base/error.h"
#include "goshawk/base/log.h"

namespace goshawk {

std::string version() {
  return GOSHAWK_VERSION;
}

int exit_status_of(const std::exception& error) {
  if (dynamic_cast<const InputError*>(&error) != nullptr) return 2;
  return dynamic_cast<const DivergenceError*>(&error) != nullptr ? 3 : 1;
}

const char* message_of(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) == nullptr) return error.what();
  return "out of memory.\nRaise SOLVER.MICRO_BATCHES, or lower the image size.";
}

int run_program(const std::function<int()>& body) noexcept {
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size is then an error like a full disk
  try {
    return body();
  } catch (const std::exception& error) {
    log::fatal(message_of(error));
    return exit_status_of(error);
  }
}

}  // namespace goshawk
