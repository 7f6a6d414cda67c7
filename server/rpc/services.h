// The gRPC services. Each handler identifies, parses, calls and converts.
#pragma once

#include <grpcpp/impl/service_type.h>
#include <grpcpp/server_context.h>

#include <atomic>
#include <memory>
#include <string>

#include "server/curator/admin.h"
#include "server/curator/curator.h"
#include "server/rpc/connections.h"

namespace privsq {

// What the handlers share with the server that runs them.
struct Traffic {
  Connections connections;
  std::atomic<bool> draining = false;
  std::atomic<int> in_flight = 0;
};

// The common name of the caller's verified certificate.
std::string CommonName(const grpc::ServerContext& context);

std::unique_ptr<grpc::Service> MakeOracleService(Curator& curator, Traffic& traffic);
std::unique_ptr<grpc::Service> MakeAdminService(Admin& admin);

}  // namespace privsq
