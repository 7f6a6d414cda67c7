#include "client/remote/connection.h"

#include <algorithm>
#include <thread>

#include "common/wire/channel.h"
#include "common/wire/grpc_status.h"

namespace privsq {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kPoll(100);
// A server that has never answered is most likely not there, so the user hears of it soon.
constexpr milliseconds kFirstPatience(1000);

}  // namespace

Connection::Connection(Profile profile, ConnectOptions options) : options_(std::move(options)) {
  if (options_.server.empty()) options_.server = profile.server;
  profile.server = options_.server;
  channel_ = OpenChannel(profile);
  stub_ = v1::Oracle::NewStub(channel_);
}

absl::Status Connection::TryOnce(Start start) {
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  grpc::Status status;
  start(&context, &queue, &status);
  absl::Status interrupted;
  void* tag = nullptr;
  bool ok = false;
  while (queue.AsyncNext(&tag, &ok, std::chrono::system_clock::now() + kPoll) ==
         grpc::CompletionQueue::TIMEOUT) {
    if (interrupted.ok()) interrupted = Interrupted();
    if (!interrupted.ok()) context.TryCancel();
  }
  return interrupted.ok() ? FromGrpc(status) : interrupted;
}

absl::Status Connection::Retry(Start start) {
  std::optional<std::chrono::steady_clock::time_point> give_up;
  for (milliseconds pause(2);; pause = std::min(2 * pause, kPoll)) {
    absl::Status status = TryOnce(start);
    const bool away = absl::IsUnavailable(status);
    if (!away) reached_ = true;
    if (!away && !absl::IsResourceExhausted(status)) return status;

    const auto now = std::chrono::steady_clock::now();
    if (!give_up)
      give_up = now + (reached_ ? options_.patience : std::min(options_.patience, kFirstPatience));
    if (now >= *give_up) {
      if (!away) return status;
      return absl::UnavailableError(absl::StrCat(
          "the curator at ", options_.server, " did not answer (", status.message(),
          "); check that `privsqd serve` runs there, and that this profile is from it"));
    }
    PRIVSQ_RETURN_IF_ERROR(Interrupted());
    // gRPC reconnects only while some thread waits on the channel, which a sleep alone does not.
    channel_->WaitForConnected(std::chrono::system_clock::now() + pause);
    std::this_thread::sleep_until(now + pause);
  }
}

}  // namespace privsq
