#pragma once

#include <httplib.h>

#include <atomic>
#include <cstdlib>
#include <thread>

namespace goshawk::test {

/// An HTTP server on a free loopback port. `answer` gets each request's number, from 1.
class Server {
 public:
  using Answer = std::function<void(int number, const httplib::Request&, httplib::Response&)>;

  explicit Server(const Answer& answer) : port_(server_.bind_to_any_port("127.0.0.1")) {
    ::setenv("no_proxy", "127.0.0.1", 1);
    server_.Get(".*", [this, answer](const httplib::Request& request, httplib::Response& response) {
      answer(++requests_, request, response);
    });
    thread_ = std::jthread([this] { server_.listen_after_bind(); });
    server_.wait_until_ready();
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() { server_.stop(); }

  std::string url(const std::string& path) const {
    return "http://127.0.0.1:" + std::to_string(port_) + path;
  }
  int requests() const { return requests_; }

 private:
  httplib::Server server_;
  int port_;
  std::atomic<int> requests_ = 0;
  std::jthread thread_;
};

}  // namespace goshawk::test
