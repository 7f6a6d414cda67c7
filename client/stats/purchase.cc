#include "client/stats/purchase.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/match.h"
#include "client/stats/grouping.h"

namespace privsq {
namespace {

CallOptions& OptionsOf(Purchase::Request& request) {
  return std::visit([](auto& call) -> CallOptions& { return call.options; }, request);
}

// Quantiles of open text can do without delta, but are far better with it.
bool UsesDelta(const Purchase::Request& request, const Dataset& dataset) {
  const auto* quantile = std::get_if<QuantileRequest>(&request);
  if (quantile == nullptr) return std::holds_alternative<FrequentRequest>(request);
  const Field* field = FieldOf(dataset.schema, quantile->value);
  return field != nullptr && field->open() && !dataset.guarantee.pure();
}

template <typename Reply>
absl::StatusOr<Receipt> ReceiptOf(absl::StatusOr<Reply> reply) {
  if (!reply.ok()) return reply.status();
  return std::move(reply->receipt);
}

void AddTo(Receipt& total, const Receipt& part, bool first, bool guide) {
  if (!part.replayed) total.cost += part.cost;
  total.replayed = part.replayed && (first || total.replayed);
  total.independent_cost += part.independent_cost.loss > 0 ? part.independent_cost : part.cost;
  total.remaining = part.remaining;
  total.size = part.size;
  total.data_version = part.data_version;
  if (!guide) total.tolerance = std::max(total.tolerance, part.tolerance);
  if (!absl::StrContains(total.strategy, part.strategy)) {
    absl::StrAppend(&total.strategy, total.strategy.empty() ? "" : "; ", part.strategy);
  }
}

// What `spend` names, with the same share of the dataset's delta as of its rho if it needs any.
absl::StatusOr<Cost> BudgetOf(const Spend& spend, const Guarantee& guarantee, bool needs_delta) {
  PRIVSQ_ASSIGN_OR_RETURN(Cost budget, spend.Budget(guarantee));
  if (!needs_delta || budget.delta > 0) return budget;
  const Cost cap = guarantee.Cap();
  budget.delta = cap.Share(std::min(1.0, budget.real_loss() / cap.real_loss())).delta;
  if (spend.kind != Spend::Kind::kEpsilon) return budget;
  return guarantee.CostOfEpsilon(spend.amount, budget.delta);
}

}  // namespace

int Purchase::Plan(Request request, double weight) {
  return PlanGuide(std::move(request), weight, 0);
}

int Purchase::PlanGuide(Request request, double weight, double enough) {
  enough_.push_back(enough);
  calls_.push_back(std::move(request));
  weights_.push_back(weight);
  return static_cast<int>(calls_.size()) - 1;
}

absl::StatusOr<std::vector<Spend>> Purchase::Divide() const {
  const Spend& whole = options_.spend;
  const double parts = static_cast<double>(calls_.size()) * (options_.population ? 2 : 1);
  const double confidence = parts == 1 ? whole.confidence : 1 - (1 - whole.confidence) / parts;
  std::vector<Spend> spends(calls_.size(), whole.WithConfidence(confidence));
  for (size_t i = 0; i < calls_.size() && whole.kind == Spend::Kind::kTolerance; ++i) {
    spends[i].amount = std::max(whole.amount, enough_[i]);
  }
  if (calls_.size() == 1 || !whole.is_budget() || IsExact(oracle_)) return spends;

  const auto uses_delta = [&](const Request& call) { return UsesDelta(call, oracle_.dataset()); };
  const int64_t stable = std::ranges::count_if(calls_, uses_delta);
  PRIVSQ_ASSIGN_OR_RETURN(const Cost budget,
                          BudgetOf(whole, oracle_.dataset().guarantee, stable > 0));
  const double total = std::accumulate(weights_.begin(), weights_.end(), 0.0);
  int64_t left = budget.loss;
  for (size_t i = 0; i < calls_.size(); ++i) {
    const Cost cost{i + 1 == calls_.size() ? left : budget.Share(weights_[i] / total).loss,
                    uses_delta(calls_[i]) ? budget.delta / stable : 0};
    left -= cost.loss;
    spends[i] = Spend::Exactly(cost).WithConfidence(confidence);
  }
  return spends;
}

absl::StatusOr<Receipt> Purchase::Quote(Request& request) {
  const CallOptions real = std::exchange(OptionsOf(request), {.validate_only = true});
  absl::StatusOr<Receipt> receipt;
  if (const auto* query = std::get_if<QueryRequest>(&request)) {
    receipt = ReceiptOf(oracle_.Query(*query));
  } else if (const auto* quantile = std::get_if<QuantileRequest>(&request)) {
    receipt = ReceiptOf(oracle_.extended()->Quantile(*quantile));
  } else {
    receipt = ReceiptOf(oracle_.extended()->Frequent(std::get<FrequentRequest>(request)));
  }
  OptionsOf(request) = real;
  return receipt;
}

absl::Status Purchase::Settle() {
  PRIVSQ_RETURN_IF_ERROR(options_.spend.Validate());
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Spend> spends, Divide());
  for (size_t i = 0; i < calls_.size(); ++i) {
    std::visit([&](auto& call) { call.spend = spends[i]; }, calls_[i]);
    CallOptions& options = OptionsOf(calls_[i]);
    options.repeatable = !options_.fresh;
    options.request_id = options_.request_id;
    if (i > 0 && !options.request_id.empty()) absl::StrAppend(&options.request_id, ".", i + 1);
  }
  if (!options_.quote && (calls_.size() == 1 || IsExact(oracle_))) return absl::OkStatus();

  Receipt quoted;
  for (size_t i = 0; i < calls_.size(); ++i) {
    PRIVSQ_ASSIGN_OR_RETURN(const Receipt part, Quote(calls_[i]));
    AddTo(quoted, part, i == 0, enough_[i] > 0);
  }
  if (options_.quote) {
    total_ = quoted;
  } else if (!quoted.cost.FitsIn(quoted.remaining)) {
    const Guarantee& guarantee = oracle_.dataset().guarantee;
    shortfall_ = NotEnoughBudget("this needs ", guarantee.Describe(quoted.cost), " but only ",
                                 guarantee.Describe(quoted.remaining),
                                 " is left; ask for less accuracy or for fewer statistics");
    for (Request& call : calls_) OptionsOf(call).max_cost = Cost{};
  }
  return absl::OkStatus();
}

template <typename Reply>
absl::StatusOr<Reply> Purchase::Record(int call, absl::StatusOr<Reply> reply) {
  if (reply.ok()) AddTo(total_, reply->receipt, bought_++ == 0, enough_[call] > 0);
  const bool refused = IsNotEnoughBudget(reply.status()) || absl::IsInvalidArgument(reply.status());
  if (refused && !shortfall_.ok()) return shortfall_;
  return reply;
}

absl::StatusOr<QueryReply> Purchase::BuyQuery(int call) {
  return Record(call, oracle_.Query(request<QueryRequest>(call)));
}

absl::StatusOr<QuantileReply> Purchase::BuyQuantile(int call) {
  return Record(call, oracle_.extended()->Quantile(request<QuantileRequest>(call)));
}

absl::StatusOr<FrequentReply> Purchase::BuyFrequent(int call) {
  return Record(call, oracle_.extended()->Frequent(request<FrequentRequest>(call)));
}

absl::StatusOr<double> Purchase::QuoteQuantile(int call) {
  QuantileRequest quote = request<QuantileRequest>(call);
  quote.options = {.validate_only = true};
  PRIVSQ_ASSIGN_OR_RETURN(const QuantileReply reply, oracle_.extended()->Quantile(quote));
  return reply.margin;
}

Sampling Purchase::SamplingFor(double uses) const {
  if (!options_.population) return {};
  return {(1 - options_.spend.confidence) / 2 / std::max(uses, 1.0), oracle_.dataset().max_rows,
          total_.size};
}

}  // namespace privsq
