#pragma once

#include <nlohmann/json.hpp>

#include "goshawk/base/files.h"

namespace goshawk::test {

using Json = nlohmann::json;

inline Json read_json(const fs::path& path) {
  return Json::parse(read_text(path));
}

inline std::vector<Json> read_json_lines(const fs::path& path) {
  std::vector<Json> records;
  std::istringstream lines(read_text(path));
  for (std::string line; std::getline(lines, line);) records.push_back(Json::parse(line));
  return records;
}

}  // namespace goshawk::test
