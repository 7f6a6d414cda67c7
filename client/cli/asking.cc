#include "client/cli/asking.h"

#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "client/cli/result_output.h"
#include "client/sql/expression.h"

namespace privsq::cli {
namespace {

bool HasNegativeCount(const std::vector<ResultTable>& tables) {
  for (const ResultTable& table : tables) {
    for (const ResultColumn& column : table.columns) {
      const auto negative = [](const Value& value) { return AsNumber(value).value_or(0) < 0; };
      if (column.counts && std::ranges::any_of(column.values, negative)) return true;
    }
  }
  return false;
}

}  // namespace

void AskingCommand::DeclareShared(Flags& flags) {
  spend_.Declare(flags);
  flags.Add("--fresh", &options_.fresh, "Pay for new noise; otherwise asking again is free");
  flags
      .Add("--request-id", &options_.request_id,
           "Your own name for this request; repeating it is free")
      .Placeholder("ID");
  flags.Add("--population", &options_.population,
            "Widen the intervals to cover sampling error too");

  session_.Declare(flags);
  session_.DeclareRelease(flags);
  flags.Add("--csv", &csv_, "Print CSV");
}

absl::Status AskingCommand::Open(const std::string& usual_dataset) {
  if (csv_ && session_.json()) return BadInput("give --json or --csv, not both");
  if (session_.from_release() && !spend_.given()) spend_.tolerance = 0.01;
  PRIVSQ_ASSIGN_OR_RETURN(options_.spend, spend_.ToSpend());
  options_.quote = spend_.quote;
  if (options_.population && session_.from_release())
    return BadInput("a release has no intervals for --population to widen");
  return session_.Connect(usual_dataset);
}

absl::StatusOr<Expr> AskingCommand::Filter(const std::string& where) {
  if (where.empty()) return Expr(true);
  absl::StatusOr<Expr> filter = ParseSqlCondition(oracle().dataset().schema, where);
  return filter.ok() ? filter : Within("--where", filter.status());
}

void AskingCommand::PrintTables(const std::vector<ResultTable>& tables) {
  for (const ResultTable& table : tables) {
    PrintTable(table, spend_.confidence);
    PrintLine();
  }
}

void AskingCommand::ShowJson(const Results& results, const Charge& charge) {
  Json report = Json::object();
  session_.AddCharge(charge, report);
  if (!session_.from_release()) {
    report["tolerance"] = results.receipt.tolerance;
    report["confidence"] = spend_.confidence;
    report["strategy"] = results.receipt.strategy;
    if (charge.quote) {
      report["independent_cost"] =
          CostJson(oracle().dataset().guarantee, results.receipt.independent_cost);
    }
  }
  if (!results.notes.empty()) report["notes"] = results.notes;
  std::cout << "{\"tables\":" << TablesJson(results.tables) << "," << DumpJson(report).substr(1)
            << '\n';
}

void AskingCommand::ShowQuote(const Receipt& receipt) {
  if (std::isfinite(receipt.tolerance)) {
    PrintLine(absl::StrFormat(
        "Tolerance: %.3g, which is about %.0f on a count, at %.10g%% confidence", receipt.tolerance,
        std::ceil(receipt.tolerance * receipt.size.rows), 100 * spend_.confidence));
  }
  PrintLine("Strategy: " + receipt.strategy);
  PrintLine(absl::StrFormat(
      "Independent noise would cost: %s, or %.3g times as much",
      oracle().dataset().guarantee.Describe(receipt.independent_cost),
      receipt.independent_cost.real_loss() / std::max(receipt.cost.real_loss(), 1e-12)));
}

absl::Status AskingCommand::Show(const absl::StatusOr<Results>& results) {
  if (!results.ok()) return results.status();
  const Receipt& receipt = results->receipt;
  const Charge charge{receipt.cost, receipt.remaining, options_.quote, results->at_most,
                      receipt.replayed};
  if (session_.json()) {
    ShowJson(*results, charge);
    return absl::OkStatus();
  }
  if (csv_ && !options_.quote) {
    for (const ResultTable& table : results->tables) {
      if (&table != results->tables.data()) PrintLine();
      PrintCsv(table);
    }
    PrintNotes(results->notes);
    PrintNote("Cost: " + oracle().dataset().guarantee.Describe(receipt.cost));
    return absl::OkStatus();
  }
  PrintTables(results->tables);
  for (const std::string& note : results->notes) PrintLine(note);

  if (HasNegativeCount(results->tables)) PrintLine("Noise can take a small count below zero.");
  if (options_.quote && !session_.from_release()) ShowQuote(receipt);
  session_.PrintCharge(charge);
  return absl::OkStatus();
}

}  // namespace privsq::cli
