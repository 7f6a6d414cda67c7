#include "client/remote/remote_oracle.h"

#include <google/protobuf/arena.h>
#include <openssl/rand.h>

#include <deque>
#include <mutex>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "client/remote/connection.h"
#include "common/model/limits.h"
#include "common/wire/stored.h"
#include "common/wire/wire.h"

namespace privsq {
namespace {

using Stub = v1::Oracle::Stub;

constexpr size_t kIdBytes = 16;

absl::StatusOr<std::vector<Dataset>> ListDatasets(Connection& connection) {
  v1::ListDatasetsReply reply;
  PRIVSQ_RETURN_IF_ERROR(connection.Call(&Stub::AsyncListDatasets, {}, &reply));
  std::vector<Dataset> datasets;
  for (const v1::Dataset& proto : reply.datasets()) {
    PRIVSQ_ASSIGN_OR_RETURN(datasets.emplace_back(), FromProto(proto));
  }
  return datasets;
}

absl::StatusOr<Dataset> FetchDataset(Connection& connection, const std::string& name) {
  PRIVSQ_ASSIGN_OR_RETURN(std::vector<Dataset> datasets, ListDatasets(connection));
  if (datasets.empty())
    return absl::PermissionDeniedError(
        "this profile has no grant on any dataset; ask the curator for one");
  std::vector<std::string> names;
  for (Dataset& dataset : datasets) {
    if (name.empty() ? datasets.size() == 1 : dataset.name == name) return std::move(dataset);
    names.push_back(dataset.name);
  }
  return BadInput(
      name.empty() ? "several datasets are granted" : "there is no grant on \"" + name + "\"",
      "; name one of these as the dataset: ", absl::StrJoin(names, ", "));
}

absl::StatusOr<std::string> RandomId() {
  std::string bytes(kIdBytes, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), kIdBytes) != 1) {
    return absl::InternalError("cannot make a request id: the random generator failed");
  }
  return absl::BytesToHexString(bytes);
}

}  // namespace

struct RemoteOracle::State {
  State(const Profile& profile, const ConnectOptions& options) : connection(profile, options) {}

  const Dataset& Latest() {
    const std::lock_guard lock(mutex);
    return seen.back();
  }

  void Note(Dataset dataset) {
    const std::lock_guard lock(mutex);
    if (seen.empty() || dataset.version > seen.back().version ||
        (dataset.version == seen.back().version && dataset.size.scale < seen.back().size.scale)) {
      seen.push_back(std::move(dataset));
    }
  }

  absl::Status Refresh(const std::string& name) {
    PRIVSQ_ASSIGN_OR_RETURN(Dataset dataset, FetchDataset(connection, name));
    Note(std::move(dataset));
    return absl::OkStatus();
  }

  // Makes one spending call.
  template <typename Reply, typename Request, typename RequestProto, typename ReplyProto>
  absl::StatusOr<Reply> Spend(Connection::Method<RequestProto, ReplyProto> method,
                              const Request& request) {
    google::protobuf::Arena arena;
    auto* sent = google::protobuf::Arena::Create<RequestProto>(&arena);
    auto* received = google::protobuf::Arena::Create<ReplyProto>(&arena);
    ToProto(request, sent);
    const CallOptions& options = request.options;
    const bool repeatable = options.request_id.empty() && options.repeatable;
    // Otherwise a rerun after a reload would replay the old data's answer for ever.
    if (repeatable) PRIVSQ_RETURN_IF_ERROR(Refresh(Latest().name));
    const Dataset& known = Latest();
    sent->set_dataset(known.name);
    if (repeatable) {
      const auto name_tag = static_cast<uint32_t>(Fingerprint(known.name) >> 16);
      sent->mutable_options()->set_request_id(
          absl::StrCat(absl::BytesToHexString(Digest(request).substr(0, kIdBytes)), "-",
                       absl::Hex(name_tag), "-v", known.version));
    } else if (options.request_id.empty()) {
      PRIVSQ_ASSIGN_OR_RETURN(*sent->mutable_options()->mutable_request_id(), RandomId());
    }
    if (sent->ByteSizeLong() > limits::kMessageBytes) {
      return BadInput("a request may have at most ", limits::kMessageBytes >> 20, " MiB; split it");
    }

    PRIVSQ_RETURN_IF_ERROR(connection.Call(method, *sent, received));
    const v1::Receipt& receipt = received->receipt();
    if (receipt.data_version() > known.version ||
        (!options.validate_only && receipt.size().scale() > 0 &&
         receipt.size().scale() < known.size.scale && options.job.empty())) {
      Refresh(known.name).IgnoreError();  // The paid reply matters more.
    }
    return FromProto(*received);
  }

  Connection connection;
  std::mutex mutex;
  std::deque<Dataset> seen;  // Only ever grows, so references stay valid.
};

RemoteOracle::RemoteOracle(std::unique_ptr<State> state) : state_(std::move(state)) {}
RemoteOracle::~RemoteOracle() = default;

absl::StatusOr<std::unique_ptr<RemoteOracle>> RemoteOracle::Connect(const Profile& profile,
                                                                    ConnectOptions options) {
  auto state = std::make_unique<State>(profile, options);
  PRIVSQ_RETURN_IF_ERROR(state->Refresh(options.dataset));
  return std::unique_ptr<RemoteOracle>(new RemoteOracle(std::move(state)));
}

absl::StatusOr<std::unique_ptr<RemoteOracle>> RemoteOracle::Connect(
    const std::filesystem::path& profile, ConnectOptions options) {
  PRIVSQ_ASSIGN_OR_RETURN(const Profile read, ReadProfile(profile));
  return Connect(read, std::move(options));
}

absl::StatusOr<std::vector<Dataset>> RemoteOracle::Datasets(const Profile& profile,
                                                            ConnectOptions options) {
  Connection connection(profile, std::move(options));
  return ListDatasets(connection);
}

const Dataset& RemoteOracle::dataset() const { return state_->Latest(); }

absl::Status RemoteOracle::Refresh() { return state_->Refresh(dataset().name); }

absl::StatusOr<Balance> RemoteOracle::Budget() {
  v1::GetBudgetRequest request;
  request.set_dataset(dataset().name);
  v1::Balance reply;
  PRIVSQ_RETURN_IF_ERROR(state_->connection.Call(&Stub::AsyncGetBudget, request, &reply));
  return FromProto(reply);
}

absl::StatusOr<HistoryPage> RemoteOracle::History(int64_t before, int32_t limit) {
  v1::ListHistoryRequest request;
  request.set_dataset(dataset().name);
  request.set_before(before);
  request.set_limit(limit);
  v1::HistoryPage reply;
  PRIVSQ_RETURN_IF_ERROR(state_->connection.Call(&Stub::AsyncListHistory, request, &reply));
  return FromProto(reply);
}

absl::StatusOr<QueryReply> RemoteOracle::Query(const QueryRequest& request) {
  return state_->Spend<QueryReply>(&Stub::AsyncQuery, request);
}

absl::StatusOr<SelectReply> RemoteOracle::Select(const SelectRequest& request) {
  return state_->Spend<SelectReply>(&Stub::AsyncSelect, request);
}

absl::StatusOr<QuantileReply> RemoteOracle::Quantile(const QuantileRequest& request) {
  return state_->Spend<QuantileReply>(&Stub::AsyncQuantile, request);
}

absl::StatusOr<FrequentReply> RemoteOracle::Frequent(const FrequentRequest& request) {
  return state_->Spend<FrequentReply>(&Stub::AsyncFrequent, request);
}

absl::StatusOr<OpenJobReply> RemoteOracle::OpenJob(const OpenJobRequest& request) {
  return state_->Spend<OpenJobReply>(&Stub::AsyncOpenJob, request);
}

absl::StatusOr<CloseJobReply> RemoteOracle::CloseJob(const std::string& job) {
  v1::CloseJobRequest request;
  request.set_dataset(dataset().name);
  request.set_job(job);
  v1::CloseJobReply reply;
  PRIVSQ_RETURN_IF_ERROR(state_->connection.Call(&Stub::AsyncCloseJob, request, &reply));
  return FromProto(reply);
}

}  // namespace privsq
