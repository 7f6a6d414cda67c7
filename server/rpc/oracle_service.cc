#include <chrono>

#include "absl/cleanup/cleanup.h"
#include "common/wire/grpc_status.h"
#include "common/wire/wire.h"
#include "privsq/v1/oracle.grpc.pb.h"
#include "server/rpc/services.h"

namespace privsq {
namespace {

using grpc::ServerContext;
using Clock = std::chrono::steady_clock;

template <typename Reply, typename Proto>
absl::Status Fill(const absl::StatusOr<Reply>& reply, Proto* proto) {
  if (reply.ok()) ToProto(*reply, proto);
  return reply.status();
}

class OracleService final : public v1::Oracle::Service {
 public:
  OracleService(Curator& curator, Traffic& traffic) : curator_(curator), traffic_(traffic) {}

  grpc::Status ListDatasets(ServerContext* context, const v1::ListDatasetsRequest* request,
                            v1::ListDatasetsReply* reply) override {
    return Handle(*context, [&](const Caller& caller) {
      PRIVSQ_RETURN_IF_ERROR(CheckKnown(*request));
      for (const auto& dataset : curator_.Datasets(caller))
        ToProto(*dataset, reply->add_datasets());
      return absl::OkStatus();
    });
  }

  grpc::Status GetBudget(ServerContext* context, const v1::GetBudgetRequest* request,
                         v1::Balance* reply) override {
    return Handle(*context, [&](const Caller& caller) {
      PRIVSQ_RETURN_IF_ERROR(CheckKnown(*request));
      return Fill(curator_.Budget(caller, request->dataset()), reply);
    });
  }

  grpc::Status ListHistory(ServerContext* context, const v1::ListHistoryRequest* request,
                           v1::HistoryPage* reply) override {
    return Handle(*context, [&](const Caller& caller) {
      PRIVSQ_RETURN_IF_ERROR(CheckKnown(*request));
      return Fill(curator_.History(caller, request->dataset(), request->before(), request->limit()),
                  reply);
    });
  }

  grpc::Status Query(ServerContext* context, const v1::QueryRequest* request,
                     v1::QueryReply* reply) override {
    return Spend(*context, "query", *request, reply);
  }

  grpc::Status Select(ServerContext* context, const v1::SelectRequest* request,
                      v1::SelectReply* reply) override {
    return Spend(*context, "select", *request, reply);
  }

  grpc::Status Quantile(ServerContext* context, const v1::QuantileRequest* request,
                        v1::QuantileReply* reply) override {
    return Spend(*context, "quantile", *request, reply);
  }

  grpc::Status Frequent(ServerContext* context, const v1::FrequentRequest* request,
                        v1::FrequentReply* reply) override {
    return Spend(*context, "frequent", *request, reply);
  }

  grpc::Status OpenJob(ServerContext* context, const v1::OpenJobRequest* request,
                       v1::OpenJobReply* reply) override {
    return Spend(*context, "job", *request, reply);
  }

  grpc::Status CloseJob(ServerContext* context, const v1::CloseJobRequest* request,
                        v1::CloseJobReply* reply) override {
    return Handle(*context, [&](const Caller& caller) {
      PRIVSQ_RETURN_IF_ERROR(CheckKnown(*request));
      return Fill(curator_.CloseJob(caller, request->dataset(), request->job()), reply);
    });
  }

 private:
  grpc::Status Handle(ServerContext& context, absl::FunctionRef<absl::Status(const Caller&)> body) {
    ++traffic_.in_flight;
    const absl::Cleanup leave = [this] { --traffic_.in_flight; };
    if (traffic_.draining) return ToGrpc(absl::UnavailableError("the server is shutting down"));
    const std::string credential = CommonName(context);
    traffic_.connections.Saw(context.peer(), credential);
    absl::StatusOr<Caller> caller = curator_.Admit(credential);
    if (!caller.ok()) return ToGrpc(caller.status());
    // Asking gRPC costs a system call, which is worth it only for a request that has had to wait.
    caller->cancelled = [&context, fresh_until = Clock::now() + std::chrono::milliseconds(1)] {
      return Clock::now() > fresh_until && context.IsCancelled();
    };
    return ToGrpc(body(*caller));
  }

  template <typename RequestProto, typename ReplyProto>
  grpc::Status Spend(ServerContext& context, const char* call, const RequestProto& proto,
                     ReplyProto* reply_proto) {
    return Handle(context, [&](const Caller& caller) {
      Gate::Turn turn = caller.analyst->gate->WaitForTurn();
      const auto request = FromProto(proto);
      turn.reset();
      if (!request.ok()) {
        curator_.Note(caller, proto.dataset(), call, {}, request.status(), nullptr);
        return request.status();
      }
      const auto reply = curator_.Answer(caller, proto.dataset(), *request);
      curator_.Note(caller, proto.dataset(), call, request->options, reply.status(),
                    reply.ok() ? &reply->receipt : nullptr);
      return Fill(reply, reply_proto);
    });
  }

  Curator& curator_;
  Traffic& traffic_;
};

}  // namespace

std::string CommonName(const ServerContext& context) {
  const std::shared_ptr<const grpc::AuthContext> auth = context.auth_context();
  if (auth == nullptr) return "";
  const std::vector<grpc::string_ref> names = auth->FindPropertyValues("x509_common_name");
  return names.size() == 1 ? std::string(names[0].data(), names[0].size()) : "";
}

std::unique_ptr<grpc::Service> MakeOracleService(Curator& curator, Traffic& traffic) {
  return std::make_unique<OracleService>(curator, traffic);
}

}  // namespace privsq
