#include "goshawk/base/program.h"

#include <csignal>
#include <new>

#include "goshawk/base/error.h"
#include "goshawk/base/log.h"

namespace goshawk {

std::string version() {
  return GOSHAWK_VERSION;
}

int run_program(const std::function<int()>& body) noexcept {
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size is then an error like a full disk
  try {
    return body();
  } catch (const InputError& error) {
    log::fatal(error.what());
    return 2;
  } catch (const DivergenceError& error) {
    log::fatal(error.what());
    return 3;
  } catch (const std::bad_alloc&) {
    log::fatal("out of memory.\nRaise SOLVER.MICRO_BATCHES, or lower the image size.");
    return 1;
  } catch (const std::exception& error) {
    log::fatal(error.what());
    return 1;
  }
}

}  // namespace goshawk
