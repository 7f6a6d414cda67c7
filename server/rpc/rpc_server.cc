#include "server/rpc/rpc_server.h"

#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/version_info.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "common/model/limits.h"
#include "server/curator/authority.h"
#include "server/curator/log.h"
#include "server/rpc/admin_client.h"
#include "server/rpc/services.h"

namespace privsq {
namespace {

constexpr char kOracleService[] = "privsq.v1.Oracle";
constexpr int kCertificateRereadSeconds = 60;
// For the last replies to leave. One that does not is stored, and a retry replays it.
constexpr std::chrono::milliseconds kLastReplies(250);

// The only use of gRPC's experimental interface, which alone can swap a certificate while serving.
// Current releases deprecate these calls for ones that Debian 12's lacks.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
std::shared_ptr<grpc::ServerCredentials> MutualTls(const Authority& authority) {
  namespace tls = grpc::experimental;
  tls::TlsServerCredentialsOptions options(std::make_shared<tls::FileWatcherCertificateProvider>(
      authority.server_file(), authority.server_file(), authority.ca_file(),
      kCertificateRereadSeconds));
  options.watch_identity_key_cert_pairs();
  options.watch_root_certs();
  options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  return tls::TlsServerCredentials(options);
}
#pragma GCC diagnostic pop

// Linking the reflection library adds its plugin to every builder.
class NoReflection final : public grpc::ServerBuilderOption {
  void UpdateArguments(grpc::ChannelArguments*) override {}
  void UpdatePlugins(std::vector<std::unique_ptr<grpc::ServerBuilderPlugin>>* plugins) override {
    std::erase_if(*plugins,
                  [](auto& plugin) { return plugin->name() == "proto_server_reflection"; });
  }
};

void SetLimits(grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(limits::kMessageBytes);
  builder.SetMaxSendMessageSize(limits::kMessageBytes);
  // A small compressed message could inflate without bound.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  // Two servers, with two ledgers, must never share a port.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, 256);
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 20'000);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, 30 * 60'000);
  // A certificate is checked only when a connection is made, so none lasts more than a day.
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS, 24 * 60 * 60'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 10 * 60'000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 30'000);
  // The thread that reads a request answers it. Keeping idle ones saves starting one each time.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 64);
}

// Newer releases write their own lines through Abseil instead.
void LogGrpcErrors() {
#if GRPC_CPP_VERSION_MAJOR == 1 && GRPC_CPP_VERSION_MINOR < 65
  gpr_set_log_function(
      [](gpr_log_func_args* line) { Log(Level::kWarning, "grpc", {{"why", line->message}}); });
#endif
}

void Stop(grpc::Server* server) {
  if (server != nullptr) server->Shutdown(std::chrono::system_clock::now() + kLastReplies);
}

}  // namespace

struct RpcServer::State {
  void SetHealth(bool serving) const {
    analysts->GetHealthCheckService()->SetServingStatus(kOracleService, serving);
    analysts->GetHealthCheckService()->SetServingStatus(serving);
  }
  void CutRevoked() {
    traffic.connections.Sweep(port, [this](absl::string_view name) { return curator.Knows(name); });
  }

  Office& office;
  Curator& curator;
  AdminSocket socket;
  Traffic traffic;
  std::string address;
  int port = 0;
  bool healthy = false;
  std::unique_ptr<grpc::Service> oracle_service;
  std::unique_ptr<grpc::Service> admin_service;
  std::unique_ptr<grpc::Server> analysts;
  std::unique_ptr<grpc::Server> admin;
};

RpcServer::RpcServer(std::unique_ptr<State> state) : state_(std::move(state)) {}

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(Office& office, Curator& curator,
                                                            const RpcOptions& options) {
  PRIVSQ_RETURN_IF_ERROR(CheckAddress(options.listen));
  const Authority authority(office.directory().keys());
  PRIVSQ_RETURN_IF_ERROR(Authority::Expiry(authority.ca_file()).status());
  PRIVSQ_RETURN_IF_ERROR(authority.RenewServer(NowMicros()).status());
  LogGrpcErrors();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();

  std::unique_ptr<State> state(new State{office, curator, AdminSocket(office.directory())});
  const std::shared_ptr<grpc::ServerCredentials> credentials = MutualTls(authority);
  const auto build = [&](const std::string& address, grpc::Service& service, int* port) {
    grpc::ServerBuilder builder;
    SetLimits(builder);
    if (!options.reflection) builder.SetOption(std::make_unique<NoReflection>());
    builder.AddListeningPort(address, credentials, port).RegisterService(&service);
    return builder.BuildAndStart();
  };

  state->oracle_service = MakeOracleService(curator, state->traffic);
  state->analysts = build(options.listen, *state->oracle_service, &state->port);
  if (state->analysts == nullptr)
    return absl::UnavailableError(absl::StrCat(
        "cannot listen on ", options.listen,
        ": the port is taken, or the address is not this machine's; choose another with --listen"));
  state->address =
      absl::StrCat(options.listen.substr(0, options.listen.rfind(':') + 1), state->port);
  state->SetHealth(false);

  std::unique_ptr<RpcServer> server(new RpcServer(std::move(state)));
  State& running = *server->state_;
  office.OnRevoked([&running] { running.CutRevoked(); });
  running.admin_service = MakeAdminService(office);
  running.admin = build(running.socket.address(), *running.admin_service, nullptr);
  if (running.admin == nullptr)
    return absl::InternalError(
        absl::StrCat("cannot make a socket in ", office.directory().root.string()));
  server->Tend();
  return server;
}

RpcServer::~RpcServer() {
  state_->traffic.draining = true;
  state_->SetHealth(false);
  unlink(state_->socket.path().c_str());
  while (state_->traffic.in_flight > 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  Stop(state_->analysts.get());
  Stop(state_->admin.get());
  state_->office.OnRevoked(nullptr);
}

const std::string& RpcServer::address() const { return state_->address; }

void RpcServer::Tend() {
  const bool healthy = state_->curator.Health().ok();
  if (std::exchange(state_->healthy, healthy) != healthy) state_->SetHealth(healthy);
  state_->CutRevoked();
}

}  // namespace privsq
