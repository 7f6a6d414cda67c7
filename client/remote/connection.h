// Calls to a curator, with retries.
#pragma once

#include <atomic>
#include <memory>

#include "absl/functional/function_ref.h"
#include "client/remote/remote_oracle.h"
#include "privsq/v1/oracle.grpc.pb.h"

namespace privsq {

class Connection {
 public:
  template <typename Request, typename Reply>
  using Method = std::unique_ptr<grpc::ClientAsyncResponseReader<Reply>> (v1::Oracle::Stub::*)(
      grpc::ClientContext*, const Request&, grpc::CompletionQueue*);

  Connection(Profile profile, ConnectOptions options);

  // Sends the same `request` until it is answered, refused, or our patience ends.
  template <typename Request, typename Reply>
  absl::Status Call(Method<Request, Reply> method, const Request& request, Reply* reply) {
    return Retry(
        [&](grpc::ClientContext* context, grpc::CompletionQueue* queue, grpc::Status* status) {
          // The reader lives in the call's arena, which the context owns.
          (stub_.get()->*method)(context, request, queue)->Finish(reply, status, status);
        });
  }

 private:
  using Start =
      absl::FunctionRef<void(grpc::ClientContext*, grpc::CompletionQueue*, grpc::Status*)>;

  absl::Status Retry(Start start);
  absl::Status TryOnce(Start start);
  absl::Status Interrupted() const {
    return options_.interrupt ? options_.interrupt() : absl::OkStatus();
  }

  ConnectOptions options_;
  std::shared_ptr<grpc::ChannelInterface> channel_;
  std::unique_ptr<v1::Oracle::Stub> stub_;
  std::atomic<bool> reached_ = false;
};

}  // namespace privsq
