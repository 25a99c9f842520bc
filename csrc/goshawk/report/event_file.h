#pragma once

#include <filesystem>
#include <fstream>
#include <span>

#include "goshawk/report/records.h"

namespace goshawk {

/// Scalars for TensorBoard. They repeat metrics.jsonl, so those that a full disk refuses are
/// dropped.
class EventFile {
 public:
  /// The folder and a new file in it appear with the first scalars. With no folder nothing does.
  explicit EventFile(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Has readers forget what came after this step, in earlier files too.
  void drop_after(int64_t step) { restart_ = step + 1; }

  void add(int64_t step, std::span<const NamedValue> scalars);

 private:
  void open();
  void write(int64_t step, const std::string& what);

  std::filesystem::path folder_;
  std::ofstream file_;
  std::optional<int64_t> restart_;
};

}  // namespace goshawk
