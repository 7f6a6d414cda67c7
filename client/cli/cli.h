// What the commands of `privsq` share: connecting, the flags that spend, and reporting a cost.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/terminal.h"
#include "client/oracle/oracle.h"
#include "common/model/json.h"

namespace privsq {
class RemoteOracle;
}

namespace privsq::cli {

// --tolerance, --epsilon, --rho, --confidence and --quote.
struct SpendFlags {
  std::optional<double> tolerance;
  std::optional<double> margin;
  std::optional<double> epsilon;
  std::optional<double> rho;
  double confidence = 0.95;
  bool quote = false;

  void Declare(Flags& flags);
  void DeclareMargin(Flags& flags);  // For the commands that also take --margin.

  bool given() const { return tolerance || margin || epsilon || rho; }
  // An error unless exactly one amount was given, and it is valid.
  absl::StatusOr<Spend> ToSpend() const;
};

// What a command cost, or would.
struct Charge {
  Cost cost;
  Cost remaining;
  bool quote = false;
  bool at_most = false;   // The quote is an upper bound.
  bool replayed = false;  // Paid for earlier.
};

// --profile, --server, --dataset and --json, and the connection that they name.
class Session {
 public:
  Session();
  ~Session();

  void Declare(Flags& flags);
  void DeclareRelease(Flags& flags);  // For the commands that also take --release.
  bool json() const { return json_; }
  // Whether oracle() is a saved release, which answers for free and has no remote().
  bool from_release() const { return !release_path_.empty(); }

  // `usual_dataset` is the one to use if --dataset is absent, such as a model's own.
  absl::Status Connect(const std::string& usual_dataset = "");

  // The rest need a connection.
  ExtendedOracle& oracle();
  RemoteOracle& remote() { return *remote_; }

  // Sets "cost" and "remaining" in `report`.
  void AddCharge(const Charge& charge, Json& report);
  // For people: the cost, its share of their budget, and what is left.
  void PrintCharge(const Charge& charge);

 private:
  std::string profile_;
  std::string server_;
  std::string dataset_;
  std::string release_path_;
  bool json_ = false;
  std::unique_ptr<ExtendedOracle> release_;
  std::unique_ptr<RemoteOracle> remote_;
};

// {"rho": ..., "epsilon": ...}, with no rho for a pure dataset.
Json CostJson(const Guarantee& guarantee, const Cost& cost);
void PrintJson(const Json& report);

}  // namespace privsq::cli
