// A client's connection to a curator.
#pragma once

#include <grpcpp/channel.h>

#include <memory>

#include "common/model/profile.h"

namespace privsq {

// Mutual TLS to `profile.server`, on a connection of its own, never through a proxy. Connects on
// first use.
std::shared_ptr<grpc::Channel> OpenChannel(const Profile& profile);

}  // namespace privsq
