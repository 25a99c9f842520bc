#include "goshawk/base/digest.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <new>

#include "goshawk/base/files.h"

namespace goshawk {

Digest::Digest() : state_(XXH3_createState(), [](XXH3_state_s* state) { XXH3_freeState(state); }) {
  if (!state_) throw std::bad_alloc();
  XXH3_64bits_reset(state_.get());
}

Digest& Digest::add_bytes(const void* bytes, size_t size) {
  XXH3_64bits_update(state_.get(), bytes, size);
  return *this;
}

uint64_t Digest::value() const {
  return XXH3_64bits_digest(state_.get());
}

std::string Digest::hex() const {
  return fmt::format("{:016x}", value());
}

std::string digest_of_file(const fs::path& file) {
  Digest digest;
  read_blocks(file, kAnySize, [&](std::string_view block, size_t /*expected*/) {
    digest.add_bytes(block.data(), block.size());
  });
  return digest.hex();
}

}  // namespace goshawk
