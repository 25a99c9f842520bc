#pragma once

#include <map>
#include <string>
#include <vector>

#include "goshawk/base/paged_text.h"

namespace goshawk::coco {

/// Where the lists of a JSON file are, cut between records into pieces that can be parsed one at a
/// time. Finding them takes a pass over the quotes and brackets, and no memory.
struct JsonOutline {
  struct Piece {
    size_t begin = 0;
    size_t end = 0;
  };

  struct Member {
    size_t offset = 0;
    char first_letter = 0;
    bool repeated = false;
    std::vector<Piece> pieces;  // of a list: records and the commas between them
  };

  /// The members of the outermost object. A file that is itself a list has one, named "".
  std::map<std::string, Member, std::less<>> members;
  bool is_list = false;
};

/// Throws InputError if the text is not one list or object whose brackets pair up, or if it is past
/// the limits on nesting and on the size of a record.
JsonOutline outline_json(PagedText& text);

}  // namespace goshawk::coco
