#pragma once

#include <filesystem>
#include <optional>

namespace goshawk {

/// What a JPEG, PNG or WebP file says of itself before its pixels.
struct ImageHeader {
  int64_t width = 0;  // as stored
  int64_t height = 0;
  int orientation = 1;    // EXIF's, from 1 to 8
  bool deep = false;      // more than 8 bits a channel
  bool complete = false;  // it ends as a whole file of its format does
};

/// Reads a few blocks of the file. Nothing if it is of another format, or its header is damaged.
std::optional<ImageHeader> read_image_header(const std::filesystem::path& path);

}  // namespace goshawk
