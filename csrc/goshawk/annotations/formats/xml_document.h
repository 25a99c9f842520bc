#pragma once

#include <pugixml.hpp>

#include "goshawk/base/files.h"

namespace goshawk {

/// An XML file whose errors name their lines. pugixml expands no entity that a file defines, and
/// fetches nothing.
class XmlDocument {
 public:
  /// Throws InputError if it is not valid, or is larger than `limit`.
  XmlDocument(const fs::path& path, uintmax_t limit);

  pugi::xml_node root() const { return document_.document_element(); }

  /// It counts on from the node last asked for.
  int64_t line_of(pugi::xml_node node) { return line_at(node.offset_debug()); }

  [[noreturn]] void fail(pugi::xml_node node, std::string_view reason);

 private:
  int64_t line_at(ptrdiff_t offset);

  fs::path path_;
  std::string text_;
  pugi::xml_document document_;
  ptrdiff_t counted_ = 0;
  int64_t breaks_ = 0;
};

}  // namespace goshawk
