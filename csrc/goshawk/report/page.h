#pragma once

#include "goshawk/report/html.h"

namespace goshawk {

/// A file with this body and the style of all reports. It has no script, and nothing to fetch.
std::string whole_page(const Html& body);

}  // namespace goshawk
