// A small HTTP listener with threads of its own.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "common/model/status.h"

namespace httplib {
class Server;
}

namespace privsq {

class HttpServer {
 public:
  // `address` is HOST:PORT, and port 0 picks one. `route` sets the handlers.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(
      const std::string& address, const std::function<void(httplib::Server&)>& route);
  ~HttpServer();

  const std::string& address() const { return address_; }

 private:
  HttpServer();

  std::unique_ptr<httplib::Server> server_;
  std::string address_;
  std::thread thread_;
};

}  // namespace privsq
