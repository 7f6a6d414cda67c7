// A ledger with the pure dataset "d", whose cap is an epsilon of 1.
#pragma once

#include "server/ledger/ledger.h"
#include "server/ledger/sqlite_store.h"
#include "tests/support/paths.h"
#include "tests/support/status.h"

namespace privsq::testing {

inline constexpr int64_t kTenth = kLossUnits / 10;

struct PricedPlan {
  Cost cost() const { return price; }
  Cost price;
};

inline Order OrderOf(const std::string& id, const std::string& job = "",
                     const std::string& analyst = "alice") {
  return {.source = {"d", 1},
          .analyst = analyst,
          .job = job,
          .request_id = id,
          .digest = id,
          .call = "query"};
}

inline Order JobOf(const std::string& id) {
  Order order = OrderOf(id);
  order.call = "job";
  order.job_seconds = 60;
  return order;
}

class TestLedger {
 public:
  explicit TestLedger(const Guarantee& guarantee = {1, 0}) {
    Must(Ledger::Create(*Must(OpenSqliteStore(file(), IfMissing::kCreate)), mark()));
    Must(Reopen());
    Must(ledger_->Declare("d", guarantee));
    Must(ledger_->Publish({.name = "d", .guarantee = guarantee, .version = 1, .size = {100, 9}}));
    Must(ledger_->Grant({.analyst = "alice", .share = 1}));
  }

  std::filesystem::path file() const { return files_ / "ledger.db"; }
  std::filesystem::path mark() const { return files_ / "mark"; }
  Ledger* operator->() { return ledger_.get(); }

  void Close() { ledger_.reset(); }
  // `wrap` may put another store in front of the real one.
  absl::Status Reopen(const std::function<void(std::unique_ptr<Store>&)>& wrap = [](auto&) {}) {
    Close();
    PRIVSQ_ASSIGN_OR_RETURN(std::unique_ptr<Store> store, OpenSqliteStore(file()));
    wrap(store);
    PRIVSQ_ASSIGN_OR_RETURN(ledger_,
                            Ledger::Open(std::move(store), mark(), [this] { return now; }));
    return absl::OkStatus();
  }

  // Charges, and if that is new stores `reply`. Returns the reply that stands.
  absl::StatusOr<std::string> Ask(const Order& order, Cost cost, const std::string& reply = "r") {
    PRIVSQ_ASSIGN_OR_RETURN(const auto charged, ledger_->Charge(order, PricedPlan{cost}));
    if (!charged.paid) return charged.ticket.reply;
    PRIVSQ_RETURN_IF_ERROR(ledger_->Answer(order, charged.ticket, {.reply = reply}));
    return reply;
  }

  Account Total() { return Must(ledger_->Survey()).datasets.at(0).account; }
  int64_t Left(const std::string& analyst = "alice") {
    return Must(ledger_->BalanceOf("d", analyst)).remaining.loss;
  }

  int64_t now = NowMicros();

 private:
  TempDir files_;
  std::unique_ptr<Ledger> ledger_;
};

}  // namespace privsq::testing
