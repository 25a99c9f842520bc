#pragma once

#include <string>
#include <string_view>

namespace goshawk {

/// A URL as it may be shown and stored: with no user, password or fragment, and of its query only
/// the parameters that are known to choose a file. Text that is no URL comes back as it is.
std::string public_url(std::string_view url);

/// The same for each URL in a text.
std::string with_public_urls(std::string_view text);

/// What tells one file from another: the URL without its user, its password and the parameters that
/// are known to sign it. Unknown ones stay and may be secret, so it is only to be hashed.
std::string unsigned_url(std::string_view url);

}  // namespace goshawk
