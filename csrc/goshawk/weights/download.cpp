#include "goshawk/weights/download.h"

#include <curl/curl.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <optional>
#include <thread>

#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/log.h"
#include "goshawk/base/program.h"
#include "goshawk/base/progress.h"

namespace goshawk {
namespace {

constexpr long kConnectSeconds = 20;
constexpr long kStallSeconds = 60;

/// One attempt at a download.
class Transfer {
 public:
  Transfer(const std::string& url, const fs::path& destination)
      : file(destination), url_(url), progress_("Downloading", "MB") {
    if (!curl_) throw std::runtime_error("libcurl could not start");
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_USERAGENT, ("goshawk/" + version()).c_str());
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_FAILONERROR, 1L);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, kStallSeconds);
    set(CURLOPT_ERRORBUFFER, message_.data());
    set(CURLOPT_WRITEFUNCTION, &Transfer::receive);
    set(CURLOPT_WRITEDATA, this);
    for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
      if (const char* const bundle = std::getenv(name)) set(CURLOPT_CAINFO, bundle);
    }
  }

  /// Returns why it failed, if another attempt could do better.
  std::optional<std::string> run() {
    const CURLcode result = curl_easy_perform(curl_.get());
    if (write_error_) std::rethrow_exception(write_error_);
    if (result == CURLE_OK) return std::nullopt;
    long status = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
    const bool refused = status >= 400 && status < 500 && status != 408 && status != 429;
    std::string reason = message_[0] != 0 ? message_.data() : curl_easy_strerror(result);
    if (refused || result == CURLE_URL_MALFORMAT) {
      throw InputError("cannot download {}: {}.\nCheck the address.", url_, reason);
    }
    return reason;
  }

  AtomicFile file;

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(curl_.get(), option, value);
  }

  static size_t receive(char* bytes, size_t /*always one*/, size_t count, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    try {
      transfer.file.write({bytes, count});
      transfer.received_ += static_cast<double>(count);
      curl_off_t total = 0;
      curl_easy_getinfo(transfer.curl_.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &total);
      transfer.progress_.update(transfer.received_ / 1e6, static_cast<double>(total) / 1e6);
      return count;
    } catch (...) {  // must not pass through libcurl
      transfer.write_error_ = std::current_exception();
      return 0;
    }
  }

  std::string url_;
  Progress progress_;
  double received_ = 0;
  std::exception_ptr write_error_;
  std::array<char, CURL_ERROR_SIZE> message_{};
  std::unique_ptr<CURL, void (*)(CURL*)> curl_{curl_easy_init(), &curl_easy_cleanup};
};

}  // namespace

void download(const std::string& url, const fs::path& destination, const DownloadOptions& options) {
  make_folder(destination.parent_path());
  remove_abandoned_drafts(destination.parent_path());
  log::info("Downloading {} to {}", url, destination.string());
  auto wait = options.first_wait;
  for (int attempt = 1;; ++attempt, wait *= 2) {
    Transfer transfer(url, destination);
    const auto failure = transfer.run();
    if (!failure) {
      if (options.check) options.check(transfer.file.draft());
      transfer.file.commit();
      return;
    }
    if (attempt >= options.attempts) {
      throw std::runtime_error(fmt::format(
          "cannot download {}, after {} attempts: {}.\nCheck the network and https_proxy, or fetch it elsewhere and save it as {}.",
          url, attempt, *failure, destination.string()));
    }
    log::warn("The download failed, and will be tried again: {}", *failure);
    std::this_thread::sleep_for(wait);
  }
}

}  // namespace goshawk
