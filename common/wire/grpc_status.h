// Statuses to and from gRPC, whose codes are Abseil's.
#pragma once

#include <grpcpp/support/status.h>

#include <string>

#include "absl/status/status.h"

namespace privsq {

// The caller decides what a peer may be told. The message is cut short to fit in gRPC's trailers,
// where each byte may take three.
inline grpc::Status ToGrpc(const absl::Status& status) {
  constexpr size_t kLongestMessage = 2000;
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(status.message().substr(0, kLongestMessage))};
}

inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

}  // namespace privsq
