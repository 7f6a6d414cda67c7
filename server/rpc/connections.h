// Which connection belongs to which credential, so that a revocation can cut it.
#pragma once

#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"

namespace privsq {

// gRPC cannot close one connection, so this finds the socket among the process's own and shuts it
// down, which gRPC sees as the peer leaving. Thread-safe.
class Connections {
 public:
  // `peer` is as gRPC gives it: "ipv4:127.0.0.1:5000".
  void Saw(const std::string& peer, absl::string_view credential);

  // Cuts the connections to `port` whose credential is not `allowed`, and now and then forgets
  // closed ones.
  void Sweep(int port, absl::FunctionRef<bool(absl::string_view credential)> allowed);

 private:
  std::mutex mutex_;
  absl::flat_hash_map<std::string, std::string> credentials_;  // By peer.
  size_t open_at_last_sweep_ = 0;
};

}  // namespace privsq
