#include <c10/cuda/CUDAFunctions.h>

#include "tests/stand_in/stand_in.h"

namespace goshawk::test {
namespace {

class WaitCounter final : public c10::WarningHandler {
 public:
  WaitCounter() {
    c10::cuda::warning_state().set_sync_debug_mode(c10::cuda::SyncDebugMode::L_WARN);
  }
  ~WaitCounter() override {
    c10::cuda::warning_state().set_sync_debug_mode(c10::cuda::SyncDebugMode::L_DISABLED);
  }

  void process(const c10::Warning& warning) override {
    if (warning.msg().find("synchronizing") != std::string::npos) ++stand_in().reads;
  }

 private:
  c10::WarningUtils::WarningHandlerGuard guard_{this};
};

}  // namespace

std::shared_ptr<void> count_waits_for_gpu() {
  return std::make_shared<WaitCounter>();
}

}  // namespace goshawk::test
