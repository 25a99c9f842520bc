#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "goshawk/base/files.h"

namespace goshawk::test {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

/// A path in the source tree.
fs::path source_path(const std::string& relative);

/// A path in the folder of real data sets, which GOSHAWK_SHARED names and which may be absent.
fs::path shared_path(const std::string& relative);

/// A folder that lasts for one test.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const fs::path& folder() const { return folder_; }
  fs::path operator/(const std::string& name) const { return folder_ / name; }

  /// Writes a file, and the folders that it needs.
  fs::path write(const std::string& name, std::string_view content) const;

 private:
  fs::path folder_;
};

/// The message of the InputError that `action` throws. Fails the test if it throws none.
std::string error_of(const std::function<void()>& action);

/// UTF-8 `text` as editors save it: with a byte-order mark, with CRLF or CR, and as UTF-16.
std::vector<std::string> spellings_of(const std::string& text);

/// Matches text that holds every one of the parts.
template <class... Parts>
auto Mentions(const Parts&... parts) {
  return AllOf(HasSubstr(parts)...);
}

}  // namespace goshawk::test
