#include "server/rpc/connections.h"

#include <fcntl.h>
#include <netdb.h>
#include <sys/socket.h>

#include <filesystem>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "server/curator/directory.h"

namespace privsq {
namespace {

// "HOST:PORT" of one end of a TCP socket, or empty.
std::string EndOf(int socket, int (*get)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  char host[NI_MAXHOST];
  char port[NI_MAXSERV];
  if (get(socket, address, &size) != 0 || address->sa_family == AF_UNIX ||
      getnameinfo(address, size, host, sizeof host, port, sizeof port,
                  NI_NUMERICHOST | NI_NUMERICSERV) != 0)
    return "";
  return absl::StrCat(absl::StripPrefix(host, "::ffff:"), ":", port);
}

// gRPC's name for a peer, in the form of EndOf.
std::string Plain(const std::string& peer) {
  return absl::StrReplaceAll(
      peer,
      {{"ipv4:", ""}, {"ipv6:", ""}, {"%5B", ""}, {"%5D", ""}, {"%25", "%"}, {"[", ""}, {"]", ""}});
}

}  // namespace

void Connections::Saw(const std::string& peer, absl::string_view credential) {
  const std::lock_guard lock(mutex_);
  credentials_[peer].assign(credential.data(), credential.size());
}

void Connections::Sweep(int port, absl::FunctionRef<bool(absl::string_view)> allowed) {
  const std::lock_guard lock(mutex_);
  const bool all_allowed =
      absl::c_all_of(credentials_, [&](const auto& entry) { return allowed(entry.second); });
  if (all_allowed && credentials_.size() <= 2 * open_at_last_sweep_ + 1000) return;
  absl::flat_hash_map<std::string, std::string> peers;  // By their plain form.
  for (const auto& [peer, credential] : credentials_) peers[Plain(peer)] = peer;
  auto known = std::exchange(credentials_, {});

  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", error)) {
    int number = 0;
    // Closing a copy of a file's descriptor would drop SQLite's lock on it, so only sockets are
    // copied. The copy stays this socket even if gRPC closes its own and the number is reused.
    if (!absl::SimpleAtoi(entry.path().filename().string(), &number) ||
        !absl::EndsWith(EndOf(number, getsockname), absl::StrCat(":", port)))
      continue;
    const Descriptor socket(fcntl(number, F_DUPFD_CLOEXEC, 0));
    const auto peer = peers.find(EndOf(socket.number(), getpeername));
    if (peer == peers.end()) continue;
    const std::string& credential = known[peer->second];
    if (allowed(credential))
      credentials_[peer->second] = credential;
    else
      shutdown(socket.number(), SHUT_RDWR);
  }
  open_at_last_sweep_ = credentials_.size();
}

}  // namespace privsq
