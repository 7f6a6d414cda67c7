#include "server/rpc/admin_client.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "common/wire/channel.h"
#include "common/wire/grpc_status.h"
#include "common/wire/wire.h"
#include "privsq/v1/admin.grpc.pb.h"
#include "server/curator/authority.h"

namespace privsq {
namespace {

using Stub = v1::Admin::Stub;

class RemoteAdmin final : public Admin {
 public:
  RemoteAdmin(AdminSocket socket, const Profile& profile)
      : socket_(std::move(socket)), stub_(OpenChannel(profile)) {}

  absl::Status ChargeDraft(const std::string& dataset, const Guarantee& guarantee,
                           Cost cost) override {
    v1::ChargeDraftRequest request;
    request.set_dataset(dataset);
    request.set_epsilon(guarantee.epsilon);
    request.set_delta(guarantee.delta);
    ToProto(cost, request.mutable_cost());
    return Call(&Stub::ChargeDraft, request).status();
  }

  absl::Status Install(DatasetRecord record) override {
    v1::InstallRequest request;
    request.set_dataset(record.name);
    request.set_epsilon(record.guarantee.epsilon);
    request.set_delta(record.guarantee.delta);
    request.set_version(record.version);
    request.set_max_rows(record.max_rows);
    request.set_table(record.table);
    request.set_origin(record.origin);
    return Call(&Stub::Install, request).status();
  }

  absl::Status Grant(const GrantTerms& terms) override {
    v1::GrantRequest request;
    request.set_analyst(terms.analyst);
    for (const std::string& dataset : terms.datasets) request.add_datasets(dataset);
    request.set_share(terms.share);
    request.set_max_requests(terms.max_requests);
    return Call(&Stub::Grant, request).status();
  }

  absl::StatusOr<Profile> Certify(const std::string& analyst, const std::string& address,
                                  int days) override {
    v1::CertifyRequest request;
    request.set_analyst(analyst);
    request.set_address(address);
    request.set_days(days);
    PRIVSQ_ASSIGN_OR_RETURN(const std::string json, Fetch(&Stub::Certify, request));
    return ParseProfile(json);
  }

  absl::Status Revoke(const std::string& analyst,
                      const std::vector<std::string>& datasets) override {
    v1::RevokeRequest request;
    request.set_analyst(analyst);
    for (const std::string& dataset : datasets) request.add_datasets(dataset);
    return Call(&Stub::Revoke, request).status();
  }

  absl::StatusOr<std::string> StatusJson() override {
    return Fetch(&Stub::GetStatus, v1::GetStatusRequest());
  }

  absl::StatusOr<std::string> AuditJson(int64_t after) override {
    v1::AuditRequest request;
    request.set_after(after);
    return Fetch(&Stub::Audit, request);
  }

  absl::Status Backup(const std::filesystem::path& to) override {
    v1::BackupRequest request;
    request.set_path(std::filesystem::absolute(to).string());
    return Call(&Stub::Backup, request).status();
  }

  absl::Status Reconcile(const std::vector<SpentSince>& amounts, bool trust_mark) override {
    v1::ReconcileRequest request;
    for (const SpentSince& amount : amounts) {
      auto* entry = request.add_amounts();
      entry->set_dataset(amount.dataset);
      ToProto(amount.cost, entry->mutable_cost());
    }
    request.set_trust_mark(trust_mark);
    return Call(&Stub::Reconcile, request).status();
  }

 private:
  template <typename Request, typename Reply>
  using Method = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&, Reply*);

  template <typename Request, typename Reply>
  absl::StatusOr<Reply> Call(Method<Request, Reply> method, const Request& request) {
    grpc::ClientContext context;
    Reply reply;
    const absl::Status status = FromGrpc((stub_.*method)(&context, request, &reply));
    if (absl::IsUnavailable(status))
      return Within("lost the server; 'privsqd status' shows what took effect", status);
    PRIVSQ_RETURN_IF_ERROR(status);
    return reply;
  }

  template <typename Request>
  absl::StatusOr<std::string> Fetch(Method<Request, v1::Document> method, const Request& request) {
    PRIVSQ_ASSIGN_OR_RETURN(const v1::Document document, Call(method, request));
    return document.json();
  }

  AdminSocket socket_;
  Stub stub_;
};

}  // namespace

AdminSocket::AdminSocket(const Directory& directory)
    : directory_(open(directory.root.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {}

std::string AdminSocket::path() const {
  return absl::StrCat("/proc/self/fd/", directory_.number(), "/admin.sock");
}

bool AdminSocket::IsListening() const {
  sockaddr_un address{.sun_family = AF_UNIX};
  path().copy(address.sun_path, sizeof address.sun_path - 1);
  const Descriptor probe(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  return connect(probe.number(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
}

absl::StatusOr<std::unique_ptr<Admin>> ConnectToServer(const Directory& directory) {
  AdminSocket socket(directory);
  if (!socket.IsListening()) return nullptr;
  const int64_t now = NowMicros();
  PRIVSQ_ASSIGN_OR_RETURN(Profile profile,
                          Authority(directory.keys())
                              .IssueClient(kCuratorName, kCuratorName, now, now + kMicrosPerDay));
  profile.server = socket.address();
  return std::make_unique<RemoteAdmin>(std::move(socket), profile);
}

}  // namespace privsq
