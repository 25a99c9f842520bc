#pragma once

#include <fmt/format.h>

#include <opencv2/core/mat.hpp>
#include <string>

namespace goshawk {

/// A piece of a page. Markup comes only from format strings, which are literals, and every argument
/// that is text is escaped. So no name from a user's file can become markup.
class Html {
 public:
  Html() = default;

  template <class... Args>
  explicit Html(fmt::format_string<const Args&...> markup, const Args&... args)
      : text_(fmt::format(fmt::runtime(markup.get()), escaped(args)...)) {}

  Html& operator+=(const Html& more) {
    text_ += more.text_;
    return *this;
  }

  const std::string& text() const { return text_; }

 private:
  static std::string escaped_text(std::string_view text);

  template <class Value>
  static auto escaped(const Value& value) {
    if constexpr (std::is_same_v<Value, Html>) {
      return std::string_view(value.text_);
    } else if constexpr (std::is_arithmetic_v<Value>) {
      return value;
    } else {
      return escaped_text(value);
    }
  }

  std::string text_;
};

inline std::string_view format_as(const Html& html) {
  return html.text();
}

/// An img element that holds the BGR picture as a JPEG.
Html embedded_picture(const cv::Mat& picture, const std::string& description);

}  // namespace goshawk
