// The ledger as JSON, for the curator's commands and the console.
#include <cmath>

#include "absl/time/time.h"
#include "common/model/json.h"
#include "nlohmann/json.hpp"
#include "server/curator/authority.h"
#include "server/curator/office.h"
#include "server/plan/query_plan.h"

namespace privsq {
namespace {

std::string TimeText(int64_t unix_micros) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixMicros(unix_micros),
                          absl::UTCTimeZone());
}

// The exact amounts are there for whoever has to add them up.
Json AmountJson(const Guarantee& guarantee, Cost cost) {
  Json json = Json::object();
  if (!guarantee.pure()) json["rho"] = cost.real_loss();
  json["epsilon"] = guarantee.EpsilonOf(cost);
  if (!guarantee.pure()) json["delta"] = cost.real_delta();
  const int64_t cap = guarantee.Cap().loss;
  json["share"] = cap > 0 ? static_cast<double>(cost.loss) / cap : 0;
  json["units"] = Json::array({cost.loss, cost.delta});
  return json;
}

// What one count costs, within 1% of the rows at 95%. Empty if the table is too small to say.
std::optional<Cost> PriceOfOnePercent(const DatasetRecord& record) {
  const Dataset facts{.name = record.name,
                      .schema = {{Field{.name = "x", .type = Type::kBoolean}}},
                      .guarantee = record.guarantee,
                      .max_rows = record.max_rows,
                      .size = record.size};
  const absl::StatusOr<QueryPlan> plan = QueryPlan::Create(
      facts, {.statistics = {Count().Where(Col("x"))}, .spend = Spend::Tolerance(0.01)});
  return plan.ok() && plan->cost().loss > 0 ? std::optional(plan->cost()) : std::nullopt;
}

Json GrantJson(const Overview& overview, const DatasetAccounts& dataset, const Account& grant) {
  const Guarantee& guarantee = dataset.record.guarantee;
  Json json = Json::object();
  json["analyst"] = grant.name;
  json["revoked"] = !grant.open();
  json["granted"] = AmountJson(guarantee, grant.cap);
  json["spent"] = AmountJson(guarantee, grant.spent);
  json["reserved"] = AmountJson(guarantee, grant.reserved);
  json["remaining"] =
      AmountJson(guarantee, grant.open() ? Lesser(grant.left(), dataset.account.left()) : Cost{});
  json["requests"] = grant.requests;
  json["jobs"] = Json::array();
  for (const Account& job : overview.open_jobs) {
    if (job.parent != grant.id) continue;
    Json& entry = json["jobs"].emplace_back();
    entry["name"] = job.name;
    entry["expires"] = TimeText(job.expires);
    entry["view"] = job.kind == Account::Kind::kView;
    entry["used"] = job.cap.loss > 0 ? job.spent.real_loss() / job.cap.real_loss() : 0;
  }
  return json;
}

Json DatasetJson(const Overview& overview, const DatasetAccounts& dataset) {
  const DatasetRecord& record = dataset.record;
  const Guarantee& guarantee = record.guarantee;
  Json json = Json::object();
  json["name"] = record.name;
  json["version"] = record.version;
  json["epsilon"] = guarantee.epsilon;
  json["delta"] = guarantee.delta;
  json["max_rows"] = record.max_rows;
  json["noisy_rows"] = std::round(record.size.rows);
  json["cap"] = AmountJson(guarantee, dataset.account.cap);
  json["spent"] = AmountJson(guarantee, dataset.account.spent);
  json["reserved"] = AmountJson(guarantee, dataset.account.reserved);
  json["remaining"] = AmountJson(guarantee, dataset.account.left());
  if (dataset.marked) json["marked"] = AmountJson(guarantee, *dataset.marked);
  if (const std::optional<Cost> price = PriceOfOnePercent(record))
    json["one_percent_count"] = AmountJson(guarantee, *price);
  json["grants"] = Json::array();
  for (const Account& grant : dataset.grants)
    json["grants"].push_back(GrantJson(overview, dataset, grant));
  json["spending"] = Json::array();
  for (const SpendPoint& point : dataset.spending)
    json["spending"].push_back(Json::array(
        {point.unix_micros / 1000, point.loss / std::max<double>(dataset.account.cap.loss, 1)}));
  json["schema"] = ParseJson(record.schema).value_or(Json());
  json["origin"] = ParseJson(record.origin).value_or(Json());
  return json;
}

Guarantee GuaranteeOf(const Overview& overview, const std::string& name) {
  for (const DatasetAccounts& dataset : overview.datasets)
    if (dataset.record.name == name) return dataset.record.guarantee;
  return {.epsilon = 1};  // For lines that concern no dataset, and cost nothing.
}

Json EntryJson(const HistoryEntry& entry) {
  Json json = Json::object();
  json["sequence"] = entry.sequence;
  json["time"] = TimeText(entry.unix_micros);
  json["analyst"] = entry.analyst;
  json["request_id"] = entry.request_id;
  json["call"] = entry.call;
  json["state"] = entry.state;
  json["summary"] = entry.summary;
  return json;
}

}  // namespace

absl::StatusOr<std::string> Office::StatusJson() {
  PRIVSQ_ASSIGN_OR_RETURN(const Overview overview, ledger_->Survey());
  Json json = Json::object();
  json["serving"] = curator_ != nullptr;
  const absl::Status health = curator_ ? curator_->Health() : ledger_->Health();
  json["problem"] = health.ok() ? Json() : Json(std::string(health.message()));
  json["address"] = Address();
  json["sealed"] = overview.sealed.empty() ? Json() : Json(overview.sealed);
  const Authority authority(directory_.keys());
  json["server_certificate_expires"] =
      TimeText(Authority::Expiry(authority.server_file()).value_or(0));
  json["datasets"] = Json::array();
  for (const DatasetAccounts& dataset : overview.datasets)
    json["datasets"].push_back(DatasetJson(overview, dataset));
  json["analysts"] = Json::array();
  for (const AnalystRecord& analyst : overview.analysts) {
    Json& entry = json["analysts"].emplace_back();
    entry["name"] = analyst.name;
    entry["revoked"] = analyst.credential.empty();
    if (analyst.credential.empty()) continue;
    entry["certificate_expires"] = TimeText(analyst.expires);
    entry["renew_soon"] = analyst.expires - NowMicros() < kRenewalNotice;
  }
  return DumpJson(json);
}

absl::StatusOr<std::string> Office::AuditJson(int64_t after) {
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<AuditEntry> lines, ledger_->Audit(after, kAuditPage));
  PRIVSQ_ASSIGN_OR_RETURN(const Overview overview, ledger_->Survey());
  Json json = Json::array();
  for (const AuditEntry& line : lines) {
    Json& entry = json.emplace_back(EntryJson(line.entry));
    entry["dataset"] = line.dataset;
    entry["job"] = line.job;
    entry["charged"] = AmountJson(GuaranteeOf(overview, line.dataset), line.charged);
  }
  return DumpJson(json);
}

absl::StatusOr<std::string> Office::HistoryJson(const std::string& dataset,
                                                const std::string& analyst, int64_t before) {
  PRIVSQ_ASSIGN_OR_RETURN(const HistoryPage page, ledger_->History(dataset, analyst, before, 25));
  PRIVSQ_ASSIGN_OR_RETURN(const Overview overview, ledger_->Survey());
  Json json = Json::object();
  json["entries"] = Json::array();
  for (const HistoryEntry& entry : page.entries)
    json["entries"].emplace_back(EntryJson(entry))["cost"] =
        AmountJson(GuaranteeOf(overview, dataset), entry.cost);
  json["next"] = page.next;
  return DumpJson(json);
}

}  // namespace privsq
