#include "common/wire/grpc_status.h"
#include "common/wire/wire.h"
#include "privsq/v1/admin.grpc.pb.h"
#include "server/curator/authority.h"
#include "server/rpc/services.h"

namespace privsq {
namespace {

using grpc::ServerContext;

grpc::Status Handle(const ServerContext* context, const google::protobuf::Message* request,
                    absl::FunctionRef<absl::Status()> body) {
  if (CommonName(*context) != kCuratorName)
    return ToGrpc(absl::PermissionDeniedError("only the curator may use this service"));
  const absl::Status known = CheckKnown(*request);
  return ToGrpc(known.ok() ? body() : known);
}

absl::Status Fill(const absl::StatusOr<std::string>& json, v1::Document* reply) {
  if (json.ok()) reply->set_json(*json);
  return json.status();
}

class AdminService final : public v1::Admin::Service {
 public:
  explicit AdminService(Admin& admin) : admin_(admin) {}

  grpc::Status ChargeDraft(ServerContext* context, const v1::ChargeDraftRequest* request,
                           v1::Done*) override {
    return Handle(context, request, [&] {
      return admin_.ChargeDraft(request->dataset(), {request->epsilon(), request->delta()},
                                FromProto(request->cost()));
    });
  }

  grpc::Status Install(ServerContext* context, const v1::InstallRequest* request,
                       v1::Done*) override {
    return Handle(context, request, [&] {
      return admin_.Install({.name = request->dataset(),
                             .guarantee = {request->epsilon(), request->delta()},
                             .version = request->version(),
                             .max_rows = request->max_rows(),
                             .table = request->table(),
                             .origin = request->origin()});
    });
  }

  grpc::Status Grant(ServerContext* context, const v1::GrantRequest* request, v1::Done*) override {
    return Handle(context, request, [&] {
      return admin_.Grant({request->analyst(),
                           {request->datasets().begin(), request->datasets().end()},
                           request->share(),
                           request->max_requests()});
    });
  }

  grpc::Status Certify(ServerContext* context, const v1::CertifyRequest* request,
                       v1::Document* reply) override {
    return Handle(context, request, [&]() -> absl::Status {
      PRIVSQ_ASSIGN_OR_RETURN(
          const Profile profile,
          admin_.Certify(request->analyst(), request->address(), request->days()));
      return Fill(ProfileToJson(profile), reply);
    });
  }

  grpc::Status Revoke(ServerContext* context, const v1::RevokeRequest* request,
                      v1::Done*) override {
    return Handle(context, request, [&] {
      return admin_.Revoke(request->analyst(),
                           {request->datasets().begin(), request->datasets().end()});
    });
  }

  grpc::Status GetStatus(ServerContext* context, const v1::GetStatusRequest* request,
                         v1::Document* reply) override {
    return Handle(context, request, [&] { return Fill(admin_.StatusJson(), reply); });
  }

  grpc::Status Audit(ServerContext* context, const v1::AuditRequest* request,
                     v1::Document* reply) override {
    return Handle(context, request,
                  [&] { return Fill(admin_.AuditJson(request->after()), reply); });
  }

  grpc::Status Backup(ServerContext* context, const v1::BackupRequest* request,
                      v1::Done*) override {
    return Handle(context, request, [&] { return admin_.Backup(request->path()); });
  }

  grpc::Status Reconcile(ServerContext* context, const v1::ReconcileRequest* request,
                         v1::Done*) override {
    return Handle(context, request, [&] {
      std::vector<SpentSince> amounts;
      for (const auto& amount : request->amounts())
        amounts.push_back({amount.dataset(), FromProto(amount.cost())});
      return admin_.Reconcile(amounts, request->trust_mark());
    });
  }

 private:
  Admin& admin_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeAdminService(Admin& admin) {
  return std::make_unique<AdminService>(admin);
}

}  // namespace privsq
