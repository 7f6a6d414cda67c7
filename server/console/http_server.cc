#include "server/console/http_server.h"

#include <httplib.h>

#include "absl/strings/strip.h"
#include "server/curator/admin.h"

namespace privsq {

HttpServer::HttpServer() : server_(std::make_unique<httplib::Server>()) {}

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(
    const std::string& address, const std::function<void(httplib::Server&)>& route) {
  PRIVSQ_RETURN_IF_ERROR(CheckAddress(address));
  std::unique_ptr<HttpServer> http(new HttpServer);
  httplib::Server& server = *http->server_;
  server.new_task_queue = [] { return new httplib::ThreadPool(6); };
  // The library's default would let another process share the port, and so be sent the secret.
  server.set_socket_options([](int socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  // A refused request's body is never read, so it must not be taken for the next request.
  server.set_keep_alive_max_count(1);
  server.set_keep_alive_timeout(1);
  server.set_read_timeout(2, 0);
  server.set_payload_max_length(64 << 10);
  route(server);

  const size_t colon = address.rfind(':');
  const std::string host(absl::StripSuffix(absl::StripPrefix(address.substr(0, colon), "["), "]"));
  int port = std::stoi(address.substr(colon + 1));
  if (port == 0)
    port = server.bind_to_any_port(host);
  else if (!server.bind_to_port(host, port))
    port = -1;
  if (port < 0)
    return absl::UnavailableError(absl::StrCat(
        "cannot listen on ", address, ": the port is taken, or the address is not this machine's"));
  http->address_ = absl::StrCat(address.substr(0, colon + 1), port);
  http->thread_ = std::thread([&server] { server.listen_after_bind(); });
  while (!server.is_running()) std::this_thread::yield();  // Until then, stop() would do nothing.
  return http;
}

HttpServer::~HttpServer() {
  server_->stop();
  if (thread_.joinable()) thread_.join();
}

}  // namespace privsq
