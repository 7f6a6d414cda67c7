#include "client/cli/cli.h"

#include <iostream>
#include <nlohmann/json.hpp>

#include "client/catalog/saved_release.h"
#include "client/release/release_oracle.h"
#include "client/remote/remote_oracle.h"
#include "client/sql/sql.h"
#include "client/stats/text.h"

namespace privsq::cli {

void SpendFlags::Declare(Flags& flags) {
  flags
      .Add("--tolerance", &tolerance,
           "The error to allow, as a share of the table: 0.01 is 1% of its rows")
      .Placeholder("T");
  flags.Add("--epsilon", &epsilon, "Or the privacy to spend, as this command's own epsilon")
      .Placeholder("E");
  flags.Add("--rho", &rho, "Or the privacy to spend, as rho, which adds up exactly")
      .Placeholder("R");
  flags.Add("--confidence", &confidence, "The chance that all intervals hold (default 0.95)")
      .Placeholder("C");
  flags.Add("--quote", &quote, "Show the price and spend nothing");
}

void SpendFlags::DeclareMargin(Flags& flags) {
  flags
      .Add("--margin", &margin,
           "Instead of a tolerance, the error to allow in a count's or sum's own units")
      .Placeholder("M");
}

absl::StatusOr<Spend> SpendFlags::ToSpend() const {
  std::vector<Spend> spends;
  if (tolerance) spends.push_back(Spend::Tolerance(*tolerance));
  if (margin) spends.push_back(Spend::Margin(*margin));
  if (epsilon) spends.push_back(Spend::Epsilon(*epsilon));
  if (rho) spends.push_back(Spend::Rho(*rho));
  if (spends.size() != 1) {
    return BadInput("this spends privacy budget, so give ", spends.empty() ? "one" : "just one",
                    " of --tolerance, --epsilon or --rho, such as --epsilon 0.1; add --quote to "
                    "see the price first");
  }
  const Spend spend = spends[0].WithConfidence(confidence);
  PRIVSQ_RETURN_IF_ERROR(spend.Validate());
  return spend;
}

Session::Session() = default;
Session::~Session() = default;

void Session::Declare(Flags& flags) {
  flags.Add("--profile", &profile_, "The file that the curator gave you")
      .Placeholder("FILE")
      .Environment("PRIVSQ_PROFILE");
  flags.Add("--server", &server_, "An address to use instead of the profile's")
      .Placeholder("HOST:PORT")
      .Environment("PRIVSQ_SERVER");
  flags.Add("--dataset", &dataset_, "Needed only where several are granted").Placeholder("NAME");
  flags.Add("--json", &json_, "Print JSON");
}

void Session::DeclareRelease(Flags& flags) {
  flags.Add("--release", &release_path_, "Use a saved release instead of a curator, for free")
      .Placeholder("FILE");
}

absl::Status Session::Connect(const std::string& usual_dataset) {
  if (from_release()) {
    PRIVSQ_ASSIGN_OR_RETURN(std::shared_ptr<const Release> release, LoadRelease(release_path_));
    release_ = std::make_unique<ReleaseOracle>(std::move(release));
    return absl::OkStatus();
  }
  if (profile_.empty()) {
    return BadInput(
        "there is no profile; give --profile FILE or set PRIVSQ_PROFILE. The curator makes one "
        "with `privsqd grant`");
  }
  PRIVSQ_ASSIGN_OR_RETURN(const Profile profile, ReadProfile(profile_));
  ConnectOptions options{.server = server_, .dataset = dataset_};
  auto remote = RemoteOracle::Connect(profile, options);
  if (absl::IsInvalidArgument(remote.status()) && dataset_.empty()) {
    PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Dataset> datasets,
                            RemoteOracle::Datasets(profile, options));
    for (const Dataset& dataset : datasets) {
      if (options.dataset != usual_dataset && NamesDataset(usual_dataset, dataset.name))
        options.dataset = dataset.name;
    }
    if (options.dataset.empty()) return BadInput(remote.status().message(), " (with --dataset)");
    remote = RemoteOracle::Connect(profile, options);
  }
  PRIVSQ_ASSIGN_OR_RETURN(remote_, std::move(remote));
  return absl::OkStatus();
}

ExtendedOracle& Session::oracle() { return release_ != nullptr ? *release_ : *remote_; }

void Session::AddCharge(const Charge& charge, Json& report) {
  const Guarantee& guarantee = oracle().dataset().guarantee;
  report["cost"] = CostJson(guarantee, charge.replayed ? Cost{} : charge.cost);
  if (from_release()) return;
  report["remaining"] = CostJson(guarantee, charge.remaining);
  if (charge.replayed) report["replayed"] = true;
  if (charge.quote) report["affordable"] = charge.cost.FitsIn(charge.remaining);
  if (charge.quote && charge.at_most) report["at_most"] = true;
}

void Session::PrintCharge(const Charge& charge) {
  if (from_release())
    return PrintLine(
        "Cost: nothing. A release only approximates the table, and gives no intervals.");
  const Guarantee& guarantee = remote_->dataset().guarantee;
  const absl::StatusOr<Balance> balance = remote_->Budget();
  const auto with_share = [&](const Cost& cost) {
    if (!balance.ok() || balance->granted.loss == 0) return guarantee.Describe(cost);
    return absl::StrCat(PercentText(cost.real_loss() / balance->granted.real_loss()),
                        " of your budget, ", guarantee.Describe(cost));
  };
  if (charge.replayed) {
    PrintLine("Cost: nothing. This is the answer that you paid for earlier.");
  } else {
    PrintLine(absl::StrCat(
        charge.quote ? "Would cost: " : "Cost: ", charge.quote && charge.at_most ? "at most " : "",
        with_share(charge.cost)));
  }
  PrintLine(absl::StrCat(
      "Left: ", with_share(charge.remaining),
      charge.quote && !charge.cost.FitsIn(charge.remaining) ? ", which is not enough" : ""));
}

Json CostJson(const Guarantee& guarantee, const Cost& cost) {
  Json json = Json::object();
  if (!guarantee.pure()) json["rho"] = cost.real_loss();
  json["epsilon"] = guarantee.EpsilonOf(cost);
  return json;
}

void PrintJson(const Json& report) { std::cout << DumpJson(report) << '\n'; }

}  // namespace privsq::cli
