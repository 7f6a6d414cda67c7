// Charges, stored replies and jobs.
#include "server/ledger/accounting.h"
#include "server/ledger/ledger.h"

namespace privsq {
namespace {

constexpr int kRepliesAgedAtOnce = 256;
constexpr char kAskAgain[] = "to pay for a fresh answer, use a new request id (--fresh)";

Line LineOf(const Order& order, Line::State state) {
  return {.analyst = order.analyst,
          .request_id = order.request_id,
          .digest = order.digest,
          .call = order.call,
          .summary = order.summary,
          .state = state};
}

absl::StatusOr<Chain> PayerOf(Books& books, const Order& order) {
  PRIVSQ_ASSIGN_OR_RETURN(Chain chain, FindChain(books, order.source.dataset, order.analyst));
  PRIVSQ_RETURN_IF_ERROR(AddJob(books, order.job, chain));
  return chain;
}

// A view's budget must buy nothing on the table itself, nor the other way round.
absl::Status CheckJobCanPay(const Order& order, const Chain& chain) {
  const bool is_view = chain.payer().kind == Account::Kind::kView;
  if (order.source.view != (is_view ? order.job : "") || (is_view && !chain.job->open()))
    return BadInput("the view of job '", order.job,
                    "' is gone: a view ends when it is closed or expires, and at a restart or a "
                    "reload; open a job with a new request id");
  if (!chain.job) return absl::OkStatus();
  if (order.job_seconds > 0) return BadInput("a job cannot be opened inside another");
  if (chain.job->state == Account::State::kClosed)
    return BadInput("job '", order.job, "' is closed; open one with a new request id");
  if (chain.job->state == Account::State::kExpired)
    return BadInput(
        "job '", order.job,
        "' has expired; opening it again reserves its unspent part, if that still fits");
  return absl::OkStatus();
}

absl::StatusOr<std::optional<Ticket>> FindTicket(Books& books, const Order& order,
                                                 const Chain& chain) {
  if (order.request_id.empty()) return std::nullopt;
  const std::optional<Line> line = books.FindLine(order.analyst, order.request_id);
  if (!line) return std::nullopt;
  const std::string name = absl::StrCat("request id '", order.request_id, "'");
  if (line->digest != order.digest || line->call != order.call || line->payer != chain.payer().id)
    return BadInput(name, " was used for a different request; choose a new one");
  if (line->state == Line::State::kFailed)
    return absl::AbortedError(absl::StrCat(
        name, " was charged, but the server failed before it had an answer; ", kAskAgain));
  if (line->state == Line::State::kAged)
    return absl::AbortedError(
        absl::StrCat("the answer to ", name, " is too old to be stored any more; ", kAskAgain));
  const bool running = line->state == Line::State::kRunning;
  return Ticket{.state = running ? Ticket::State::kRunning : Ticket::State::kKnown,
                .reply = books.ReplyOf(line->sequence),
                .remaining = chain.remaining(),
                .line = line->sequence,
                .holder = line->holder};
}

int64_t AddJobAccount(Books& books, const Order& order, const Chain& chain, Account::Kind kind,
                      Cost cap) {
  Account job{.parent = chain.grant->id,
              .kind = kind,
              .name = order.request_id,
              .cap = cap,
              .expires = books.now() + order.job_seconds * kMicrosPerSecond};
  books.Add(job);
  return job.id;
}

void ReviveIfExpired(Books& books, const Order& order, Chain& chain) {
  std::optional<Account> job = books.FindAccount(chain.grant->id, order.request_id);
  if (!job || job->state != Account::State::kExpired || !job->left().FitsIn(chain.remaining()))
    return;
  job->state = Account::State::kOpen;
  job->expires = books.now() + order.job_seconds * kMicrosPerSecond;
  books.Update(*job);
  SetAside(books, chain, job->left());
}

void CountStored(Books& books, int64_t grant_id, int64_t kib) {
  if (kib == 0) return;  // Small replies are bounded by the grant's limit on requests.
  Account grant = books.AccountOf(grant_id);
  grant.stored_kib += kib;
  books.Update(grant);
}

}  // namespace

absl::StatusOr<Ticket> Ledger::Debit(const Order& order, Cost cost) {
  Ticket ticket;
  PRIVSQ_RETURN_IF_ERROR(RunUnsealed([&](Books& books) -> absl::Status {
    PRIVSQ_ASSIGN_OR_RETURN(Chain chain, PayerOf(books, order));
    PRIVSQ_ASSIGN_OR_RETURN(std::optional<Ticket> known, FindTicket(books, order, chain));
    if (known) {
      ticket = *std::move(known);
      return absl::OkStatus();
    }
    PRIVSQ_RETURN_IF_ERROR(CheckJobCanPay(order, chain));
    PRIVSQ_RETURN_IF_ERROR(CheckAffordable(books, chain, cost, order.max_cost));
    Line line = LineOf(order, chain.grant ? Line::State::kRunning : Line::State::kDone);
    // The view has no budget until Answer gives it one.
    if (order.job_seconds > 0 && chain.grant)
      line.opened = AddJobAccount(books, order, chain, Account::Kind::kView, {});
    ticket.line = Post(books, chain, cost, std::move(line));
    ticket.holder = chain.holder().id;
    ticket.remaining = chain.remaining();
    return absl::OkStatus();
  }));
  return ticket;
}

absl::StatusOr<std::optional<Ticket>> Ledger::Find(const Order& order) {
  std::optional<Ticket> ticket;
  PRIVSQ_RETURN_IF_ERROR(RunUnsealed([&](Books& books) -> absl::Status {
    PRIVSQ_ASSIGN_OR_RETURN(const Chain chain, PayerOf(books, order));
    PRIVSQ_ASSIGN_OR_RETURN(ticket, FindTicket(books, order, chain));
    return ticket ? absl::OkStatus() : CheckJobCanPay(order, chain);
  }));
  return ticket;
}

absl::Status Ledger::Answer(const Order& order, const Ticket& ticket, const Outcome& outcome) {
  return Run([&](Books& books) {
    books.Settle(ticket.line, Line::State::kAnswered, outcome.reply);
    CountStored(books, ticket.holder, outcome.reply.size() >> 10);
    if (outcome.size && order.source.view.empty())
      books.ImproveSize(order.source.dataset, order.source.version, *outcome.size);
    if (!outcome.view_budget) return absl::OkStatus();
    std::optional<Account> view = books.FindAccount(ticket.holder, order.request_id);
    if (view && view->kind == Account::Kind::kView) {
      view->cap = *outcome.view_budget;
      books.Update(*view);
    }
    return absl::OkStatus();
  });
}

absl::Status Ledger::Fail(const Order& order, const Ticket& ticket) {
  return Run([&](Books& books) {
    books.Settle(ticket.line, Line::State::kFailed);
    if (const std::optional<Account> view = books.FindAccount(ticket.holder, order.request_id))
      EndJob(books, *view, Account::State::kClosed);
    return absl::OkStatus();
  });
}

absl::StatusOr<Cost> Ledger::Remaining(const Order& order) {
  Cost remaining;
  PRIVSQ_RETURN_IF_ERROR(RunUnsealed([&](Books& books) -> absl::Status {
    PRIVSQ_ASSIGN_OR_RETURN(const Chain chain, PayerOf(books, order));
    remaining = chain.remaining();
    return absl::OkStatus();
  }));
  return remaining;
}

absl::StatusOr<Ticket> Ledger::Reserve(const Order& order, Cost budget) {
  if (order.analyst.empty() || order.request_id.empty() || order.job_seconds <= 0)
    return BadInput("a job needs an analyst, a request id and a lifetime");
  Ticket ticket;
  PRIVSQ_RETURN_IF_ERROR(RunUnsealed([&](Books& books) -> absl::Status {
    PRIVSQ_ASSIGN_OR_RETURN(Chain chain, PayerOf(books, order));
    PRIVSQ_ASSIGN_OR_RETURN(std::optional<Ticket> known, FindTicket(books, order, chain));
    if (known) {
      ticket = *std::move(known);
      ReviveIfExpired(books, order, chain);
    } else {
      PRIVSQ_RETURN_IF_ERROR(CheckJobCanPay(order, chain));
      PRIVSQ_RETURN_IF_ERROR(CheckAffordable(books, chain, budget, order.max_cost));
      Line line = LineOf(order, Line::State::kDone);
      line.opened = AddJobAccount(books, order, chain, Account::Kind::kJob, budget);
      ticket.line = Post(books, chain, {}, std::move(line));
      SetAside(books, chain, budget);
    }
    ticket.remaining = chain.remaining();
    return absl::OkStatus();
  }));
  return ticket;
}

absl::StatusOr<CloseJobReply> Ledger::CloseJob(const Order& order) {
  if (order.job.empty()) return BadInput("name the job to close");
  CloseJobReply reply;
  PRIVSQ_RETURN_IF_ERROR(RunUnsealed([&](Books& books) -> absl::Status {
    PRIVSQ_ASSIGN_OR_RETURN(Chain chain, PayerOf(books, order));
    reply.cost = chain.job->kind == Account::Kind::kView
                     ? books.FindLine(order.analyst, order.job).value_or(Line{}).cost
                     : chain.job->spent;
    EndJob(books, *chain.job, Account::State::kClosed);
    PRIVSQ_ASSIGN_OR_RETURN(chain, FindChain(books, order.source.dataset, order.analyst));
    reply.remaining = chain.remaining();
    return absl::OkStatus();
  }));
  return reply;
}

absl::StatusOr<bool> Ledger::AgeReplies(int64_t max_age_micros, int64_t max_bytes) {
  int aged = 0;
  PRIVSQ_RETURN_IF_ERROR(Run([&](Books& books) {
    for (const Account& grant : DatasetsAndGrants(books)) {
      int64_t kib = grant.stored_kib;
      for (; aged < kRepliesAgedAtOnce; ++aged) {
        const std::optional<Line> line = books.OldestAnswered(grant.id);
        if (!line || (books.now() - line->unix_micros <= max_age_micros && kib <= max_bytes >> 10))
          break;
        kib -= books.ReplyBytesOf(line->sequence) >> 10;
        books.Settle(line->sequence, Line::State::kAged);
      }
      CountStored(books, grant.id, kib - grant.stored_kib);
    }
    return absl::OkStatus();
  }));
  return aged == kRepliesAgedAtOnce;
}

}  // namespace privsq
