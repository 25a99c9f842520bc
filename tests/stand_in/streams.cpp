#include "tests/stand_in/streams.h"

#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <c10/util/ScopeExit.h>

#include <atomic>

namespace goshawk::test {
namespace {

using c10::Device;
using c10::Stream;

constexpr c10::StreamId kNone = -1;

thread_local c10::StreamId current = 0;
std::atomic<c10::StreamId> recorded = kNone;
std::vector<std::function<void()>> tape;

class Guard final : public c10::impl::DeviceGuardImplInterface {
 public:
  c10::DeviceType type() const override { return c10::kPrivateUse1; }
  c10::DeviceIndex deviceCount() const noexcept override { return 1; }
  Device getDevice() const override { return {type(), 0}; }
  Device exchangeDevice(Device /*device*/) const override { return getDevice(); }
  void setDevice(Device /*device*/) const override {}
  void uncheckedSetDevice(Device /*device*/) const noexcept override {}

  Stream getStream(Device /*device*/) const override { return stream(current); }
  Stream getDefaultStream(Device /*device*/) const override { return stream(0); }
  Stream getStreamFromGlobalPool(Device /*device*/, bool high_priority) const override {
    return stream(high_priority ? 2 : 1);
  }
  Stream exchangeStream(Stream next) const override {
    return stream(std::exchange(current, next.id()));
  }

  void synchronizeStream(const Stream& waited) const override {
    TORCH_CHECK(waited.id() != recorded, "a stream was synchronised while it was being recorded");
  }

  /// An event is just whether it belongs to a recording.
  void record(void** event, const Stream& on, c10::DeviceIndex /*index*/,
              c10::EventFlag /*flag*/) const override {
    *event = on.id() == recorded ? static_cast<void*>(&tape) : &recorded;
  }

  void block(void* event, const Stream& waiting) const override {
    TORCH_CHECK(event != &tape || waiting.id() != 0,
                "the default stream was made to wait for a recording");
  }

 private:
  Stream stream(c10::StreamId id) const { return Stream(Stream::UNSAFE, getDevice(), id); }
};

}  // namespace

void install_streams() {
  static const Guard guard;
  const c10::impl::DeviceGuardImplRegistrar registrar(c10::kPrivateUse1, &guard);
}

bool is_on_default_stream() {
  return current == 0;
}

bool is_recording() {
  return current == recorded;
}

void note_for_replay(std::function<void()> work) {
  if (is_recording()) tape.push_back(std::move(work));
}

std::vector<std::function<void()>> record_stream(const std::function<void()>& phase) {
  TORCH_CHECK(!is_on_default_stream(), "the default stream cannot be recorded");
  const auto stop = c10::make_scope_exit([] { recorded = kNone; });
  tape.clear();
  recorded = current;
  phase();
  return std::exchange(tape, {});
}

}  // namespace goshawk::test
