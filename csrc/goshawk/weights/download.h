#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>

namespace goshawk {

struct DownloadOptions {
  int attempts = 4;
  /// Before the second attempt; each later wait is twice the last.
  std::chrono::milliseconds first_wait{1000};
  /// Goes to the URL's own host, and to none that it redirects to.
  std::string token;
  /// What to do if the server refuses.
  std::string advice = "Check the address.";
  /// Sees the whole file before it gets its name, and throws to reject it.
  std::function<void(const std::filesystem::path&)> check;
};

/// Fetches an http or https URL. `destination` appears only once all of it has come and passed the
/// check, and any SHA-256 that the server states as X-Linked-Etag. Failures that may pass are
/// retried, and end in std::runtime_error; a refusal by the server is an InputError.
void download(const std::string& url, const std::filesystem::path& destination,
              const DownloadOptions& options);

}  // namespace goshawk
