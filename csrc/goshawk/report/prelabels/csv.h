#pragma once

#include <string>
#include <string_view>

namespace goshawk {

/// A table in RFC 4180's form.
class Csv {
 public:
  /// A spreadsheet would run text that starts like a formula, so that gets an apostrophe first.
  Csv& text(std::string_view cell);
  Csv& number(double cell, int decimals = 0);
  Csv& blank() { return add(""); }
  void end_row();

  const std::string& bytes() const { return bytes_; }

 private:
  Csv& add(std::string_view cell);

  std::string bytes_;
  bool starts_row_ = true;
};

}  // namespace goshawk
