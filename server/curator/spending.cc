// The calls that spend.
#include <chrono>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "common/model/limits.h"
#include "common/model/printable.h"
#include "common/wire/stored.h"
#include "server/curator/curator.h"
#include "server/curator/summaries.h"
#include "server/noise/random.h"
#include "server/plan/frequent_plan.h"
#include "server/plan/quantile_plan.h"
#include "server/plan/query_plan.h"
#include "server/plan/select_plan.h"
#include "server/plan/view_plan.h"

namespace privsq {
namespace {

constexpr int64_t kLongestJobSeconds = int64_t{30} * 24 * 60 * 60;
constexpr int kOpenViews = 16;  // Of one analyst on one dataset. Each holds two bits a row.

absl::Status CheckId(absl::string_view what, absl::string_view id) {
  if (id.size() <= limits::kRequestIdBytes && Printable(id) == id) return absl::OkStatus();
  return BadInput(what, " is printable text of at most ", limits::kRequestIdBytes, " bytes");
}

absl::StatusOr<Order> StartOrder(const Caller& caller, const Served& served, const char* call,
                                 const CallOptions& options) {
  if (options.request_id.empty() && !options.validate_only)
    return BadInput("a call that spends needs a request id, so that a retry cannot pay twice");
  PRIVSQ_RETURN_IF_ERROR(CheckId("a request id", options.request_id));
  PRIVSQ_RETURN_IF_ERROR(CheckId("a job's name", options.job));
  return Order{.source = served.vault->source(),
               .analyst = caller.analyst->name,
               .job = options.job,
               .request_id = options.validate_only ? "" : options.request_id,
               .call = call,
               .max_cost = options.max_cost};
}

template <typename Request>
void Describe(const Request& request, Order& order) {
  if constexpr (std::is_same_v<Request, OpenJobRequest>)
    order.job_seconds = request.lifetime_seconds;
  if (request.options.validate_only) return;
  order.digest = Digest(request);
  order.summary = Summary(request);
}

absl::Status Cancelled() { return absl::CancelledError("the caller has gone"); }

}  // namespace

template <typename Plan, typename Request, typename Reply>
class Curator::Life {
 public:
  Life(Curator& curator, const Caller& caller, const Request& request)
      : curator_(curator), ledger_(curator.ledger_), caller_(caller), request_(request) {}

  absl::StatusOr<Reply> Live(const std::string& dataset, const char* call) {
    PRIVSQ_RETURN_IF_ERROR(curator_.Health());
    PRIVSQ_ASSIGN_OR_RETURN(served_, curator_.Resolve(caller_, dataset, request_.options.job));
    PRIVSQ_ASSIGN_OR_RETURN(order_, StartOrder(caller_, served_, call, request_.options));
    absl::StatusOr<Plan> plan = MakePlan();
    if (!plan.ok()) {
      // The request may have been answered under an earlier schema, or on a view that is gone.
      PRIVSQ_ASSIGN_OR_RETURN(std::optional<Ticket> known, ledger_.Find(order_));
      return known ? Replay(*std::move(known)) : plan.status();
    }
    if (request_.options.validate_only) {
      Reply quote = plan->Quote();
      PRIVSQ_ASSIGN_OR_RETURN(quote.receipt.remaining, ledger_.Remaining(order_));
      return quote;
    }
    if (caller_.cancelled()) return Cancelled();
    PRIVSQ_ASSIGN_OR_RETURN(Charged<Plan> charged, ledger_.Charge(order_, *std::move(plan)));
    if (!charged.paid) return Replay(std::move(charged.ticket));
    return Fulfil(*std::move(charged.paid), charged.ticket);
  }

 private:
  static constexpr bool kOpensView = std::is_same_v<Plan, ViewPlan>;

  absl::StatusOr<Plan> MakePlan() {
    const Gate::Turn turn = caller_.analyst->gate->WaitForTurn();
    Describe(request_, order_);
    if (caller_.cancelled()) return Cancelled();
    if (kOpensView &&
        curator_.shelf_.CountViews(order_.source.dataset, order_.analyst) >= kOpenViews)
      return BadInput("at most ", kOpenViews, " views may be open at once; close one first");
    absl::StatusOr<Plan> plan = Plan::Create(*served_.dataset, request_);
    if constexpr (kOpensView)
      if (plan.ok()) view_quote_ = plan->Quote();
    return plan;
  }

  // Waits if the first request with this id is still running.
  absl::StatusOr<Reply> Replay(Ticket ticket) {
    for (int wait = 1; ticket.state == Ticket::State::kRunning; wait = std::min(2 * wait, 64)) {
      if (caller_.cancelled()) return Cancelled();
      std::this_thread::sleep_for(std::chrono::milliseconds(wait));
      PRIVSQ_ASSIGN_OR_RETURN(std::optional<Ticket> again, ledger_.Find(order_));
      ticket = std::move(again).value();
    }
    PRIVSQ_ASSIGN_OR_RETURN(Reply reply, DecodeReply<Reply>(ticket.reply));
    reply.receipt.replayed = true;
    reply.receipt.remaining = ticket.remaining;
    return reply;
  }

  // Runs to its end whatever the caller does, since stopping early would select fast noise.
  absl::StatusOr<Reply> Fulfil(Paid<Plan> paid, const Ticket& ticket) {
    absl::Cleanup fail = [&] { ledger_.Fail(order_, ticket).IgnoreError(); };
    Gate::Turn turn = caller_.analyst->gate->WaitForTurn();
    const std::unique_ptr<Random> random = curator_.options_.make_random();
    Outcome outcome;
    absl::StatusOr<Reply> reply = Release(std::move(paid), *random, outcome);
    if (!random->ok()) curator_.random_failed_ = true;
    PRIVSQ_RETURN_IF_ERROR(reply.status());

    reply->receipt.remaining = ticket.remaining;
    const std::string bytes = EncodeReply(*reply);
    outcome.reply = bytes;
    turn.reset();
    PRIVSQ_RETURN_IF_ERROR(ledger_.Answer(order_, ticket, outcome));
    std::move(fail).Cancel();
    if (outcome.size) curator_.shelf_.ImproveSize(order_.source, order_.analyst, *outcome.size);
    return reply;
  }

  absl::StatusOr<Reply> Release(Paid<Plan> paid, Random& random, Outcome& outcome) {
    if constexpr (kOpensView) {
      PRIVSQ_ASSIGN_OR_RETURN(Vault::OpenedView view,
                              served_.vault->OpenView(std::move(paid), order_.request_id, random));
      view_quote_.job = order_.request_id;
      view_quote_.view = view.dataset;
      outcome.view_budget = view.budget;
      curator_.shelf_.PutView(
          order_.analyst, {std::make_shared<const Dataset>(std::move(view.dataset)), view.vault},
          NowMicros() + order_.job_seconds * kMicrosPerSecond);
      return view_quote_;
    } else {
      absl::StatusOr<Reply> reply = served_.vault->Release(std::move(paid), random);
      if (reply.ok() && reply->receipt.size.scale > 0 &&
          reply->receipt.size.scale < served_.dataset->size.scale)
        outcome.size = reply->receipt.size;
      return reply;
    }
  }

  Curator& curator_;
  Ledger& ledger_;
  const Caller& caller_;
  const Request& request_;
  Served served_;
  Order order_;
  OpenJobReply view_quote_;
};

absl::StatusOr<QueryReply> Curator::Answer(const Caller& caller, const std::string& dataset,
                                           const QueryRequest& request) {
  return Life<QueryPlan, QueryRequest, QueryReply>(*this, caller, request).Live(dataset, "query");
}

absl::StatusOr<SelectReply> Curator::Answer(const Caller& caller, const std::string& dataset,
                                            const SelectRequest& request) {
  return Life<SelectPlan, SelectRequest, SelectReply>(*this, caller, request)
      .Live(dataset, "select");
}

absl::StatusOr<QuantileReply> Curator::Answer(const Caller& caller, const std::string& dataset,
                                              const QuantileRequest& request) {
  return Life<QuantilePlan, QuantileRequest, QuantileReply>(*this, caller, request)
      .Live(dataset, "quantile");
}

absl::StatusOr<FrequentReply> Curator::Answer(const Caller& caller, const std::string& dataset,
                                              const FrequentRequest& request) {
  return Life<FrequentPlan, FrequentRequest, FrequentReply>(*this, caller, request)
      .Live(dataset, "frequent");
}

absl::StatusOr<OpenJobReply> Curator::Answer(const Caller& caller, const std::string& dataset,
                                             const OpenJobRequest& request) {
  if (request.lifetime_seconds <= 0 || request.lifetime_seconds > kLongestJobSeconds)
    return BadInput("a job lasts from a second to 30 days; got ", request.lifetime_seconds,
                    " seconds");
  if (!request.options.job.empty()) return BadInput("a job cannot be opened inside another");
  if (!request.view) return Reserve(caller, dataset, request);
  return Life<ViewPlan, OpenJobRequest, OpenJobReply>(*this, caller, request).Live(dataset, "job");
}

absl::StatusOr<OpenJobReply> Curator::Reserve(const Caller& caller, const std::string& dataset,
                                              const OpenJobRequest& request) {
  PRIVSQ_ASSIGN_OR_RETURN(const Served served, Resolve(caller, dataset));
  PRIVSQ_ASSIGN_OR_RETURN(Order order, StartOrder(caller, served, "job", request.options));
  Describe(request, order);
  OpenJobReply reply{.receipt = {.cost = request.budget,
                                 .size = served.dataset->size,
                                 .data_version = served.dataset->version,
                                 .strategy = "a reservation"}};
  if (request.options.validate_only) {
    PRIVSQ_ASSIGN_OR_RETURN(reply.receipt.remaining, ledger_.Remaining(order));
    return reply;
  }
  PRIVSQ_ASSIGN_OR_RETURN(const Ticket ticket, ledger_.Reserve(order, request.budget));
  reply.job = order.request_id;
  reply.receipt.remaining = ticket.remaining;
  reply.receipt.replayed = ticket.state != Ticket::State::kNew;
  return reply;
}

absl::StatusOr<CloseJobReply> Curator::CloseJob(const Caller& caller, const std::string& dataset,
                                                const std::string& job) {
  PRIVSQ_ASSIGN_OR_RETURN(const Served served, Resolve(caller, dataset));
  PRIVSQ_RETURN_IF_ERROR(CheckId("a job's name", job));
  const Order order{.source = served.vault->source(), .analyst = caller.analyst->name, .job = job};
  absl::StatusOr<CloseJobReply> reply = ledger_.CloseJob(order);
  if (reply.ok()) shelf_.DropView(order.source.dataset, order.analyst, job);
  return reply;
}

}  // namespace privsq
