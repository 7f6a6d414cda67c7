// The gRPC edge: the analysts' service on TCP, and the curator's on a socket in the directory. Both
// demand a certificate from the directory's authority.
#pragma once

#include <memory>
#include <string>

#include "server/curator/office.h"

namespace privsq {

struct RpcOptions {
  std::string listen = kDefaultAddress;
  bool reflection = true;
};

class RpcServer {
 public:
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(Office& office, Curator& curator,
                                                          const RpcOptions& options);
  // Refuses new requests, and waits for those in flight.
  ~RpcServer();

  // With the port that was picked, if 0 was asked for.
  const std::string& address() const;
  // Brings the health service up to date, and cuts revoked connections. Call it every second or so.
  void Tend();

 private:
  struct State;

  explicit RpcServer(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace privsq
