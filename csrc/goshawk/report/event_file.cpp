// A file of records, each a length, its checksum, an Event in protocol buffers, and its checksum.

#include "goshawk/report/event_file.h"

#include <fmt/format.h>

#include <bit>
#include <chrono>

#include "goshawk/base/files.h"

namespace goshawk {
namespace {

template <class Number>
std::string bytes_of(Number number) {
  static_assert(std::endian::native == std::endian::little);
  const auto bytes = std::bit_cast<std::array<char, sizeof(Number)>>(number);
  return {bytes.begin(), bytes.end()};
}

/// CRC-32C, turned and offset as TensorFlow's records have it.
std::string checksum(std::string_view bytes) {
  uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc ^= static_cast<uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0x82F63B78;
  }
  return bytes_of<uint32_t>(std::rotr(~crc, 15) + 0xA282EAD8);
}

std::string varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

// A field is its number and wire type, and then its value.
std::string field(int number, int64_t value) {
  return varint(number << 3) + varint(value);
}
std::string field(int number, double value) {
  return varint(number << 3 | 1) + bytes_of(value);
}
std::string field(int number, float value) {
  return varint(number << 3 | 5) + bytes_of(value);
}
std::string field(int number, const std::string& value) {
  return varint(number << 3 | 2) + varint(value.size()) + value;
}

constexpr int kWallTime = 1;
constexpr int kStep = 2;
constexpr int kFileVersion = 3;
constexpr int kSummary = 5;
constexpr int kSessionLog = 7;

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace

void EventFile::open() {
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  // Readers take the files in the order of their names.
  const auto path = folder_ / fmt::format("events.out.tfevents.{:.6f}.goshawk", seconds_now());
  file_ = std::ofstream(path, std::ios::binary);
  write(0, field(kFileVersion, std::string("brain.Event:2")));
  if (file_.flush()) return;
  file_.close();
  std::filesystem::remove(path, ignored);
}

void EventFile::write(int64_t step, const std::string& what) {
  const std::string event = field(kWallTime, seconds_now()) + field(kStep, step) + what;
  const std::string length = bytes_of<uint64_t>(event.size());
  file_ << length << checksum(length) << event << checksum(event);
}

void EventFile::add(int64_t step, std::span<const NamedValue> scalars) {
  if (folder_.empty()) return;
  // Nothing is read past half a record, and the folder may have been deleted.
  if (!file_.is_open() || !file_ || !is_folder(folder_)) open();
  if (restart_) write(*restart_, field(kSessionLog, field(/*status*/ 1, /*start*/ int64_t{1})));
  std::string summary;
  for (const auto& [name, value] : scalars)
    summary += field(/*value*/ 1,
                     field(/*tag*/ 1, name) + field(/*simple_value*/ 2, static_cast<float>(value)));
  write(step, field(kSummary, summary));
  if (file_.flush()) restart_.reset();
}

}  // namespace goshawk
