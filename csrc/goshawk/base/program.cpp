#include "goshawk/base/program.h"

#include <new>

#include "goshawk/base/error.h"
#include "goshawk/base/log.h"

namespace goshawk {

std::string version() {
  return GOSHAWK_VERSION;
}

int run_program(const std::function<int()>& body) noexcept {
  try {
    return body();
  } catch (const InputError& error) {
    log::fatal(error.what());
    return 2;
  } catch (const DivergenceError& error) {
    log::fatal(error.what());
    return 3;
  } catch (const std::bad_alloc&) {
    log::fatal("out of memory.\nLower SOLVER.IMS_PER_BATCH or the image size.");
    return 1;
  } catch (const std::exception& error) {
    log::fatal(error.what());
    return 1;
  }
}

}  // namespace goshawk
