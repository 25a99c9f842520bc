#include "goshawk/report/prelabels/csv.h"

#include <fmt/format.h>
#include <utility>
#include "goshawk/base/text.h"

namespace goshawk {

Csv& Csv::text(std::string_view cell) {
  std::string shown = printable(cell);
  const size_t first = shown.find_first_not_of(' ');
  if (first != std::string::npos &&
      std::string_view("=+-@\t\n").find(shown[first]) != std::string_view::npos)
    shown.insert(0, 1, '\'');
  // In some locales, a spreadsheet splits at semicolons.
  if (shown.find_first_of(",;\"\t\n") == std::string::npos) return add(shown);
  std::string quoted = "\"";
  for (const char letter : shown) quoted.append(letter == '"' ? 2 : 1, letter);
  return add(quoted + '"');
}

Csv& Csv::number(double cell, int decimals) {
  return add(fmt::format("{:.{}f}", cell, decimals));
}

void Csv::end_row() {
  bytes_ += "\r\n";
  starts_row_ = true;
}

Csv& Csv::add(std::string_view cell) {
  bytes_.append(std::exchange(starts_row_, false) ? "" : ",").append(cell);
  return *this;
}

}  // namespace goshawk
