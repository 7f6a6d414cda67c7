// `privsq schema`, `budget` and `history`, which are free.

#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/cli.h"
#include "client/remote/remote_oracle.h"
#include "client/stats/text.h"

namespace privsq::cli {
namespace {

using Align = TextTable::Align;

std::string Shortened(const std::string& text, size_t most) {
  if (text.size() <= most) return text;
  while (most > 0 && (text[most] & 0xc0) == 0x80) --most;
  return text.substr(0, most) + "...";
}

std::string GuaranteeText(const Guarantee& guarantee) {
  return absl::StrFormat("epsilon %g, delta %g", guarantee.epsilon, guarantee.delta);
}

std::string ValuesText(const Field& field, bool all) {
  if (field.open()) return "any text";
  if (field.listed()) {
    const std::string text = absl::StrJoin(
        field.levels, ", ", [](std::string* out, const Value& level) { *out += ToString(level); });
    constexpr size_t kShown = 60;
    if (all || text.size() <= kShown) return text;
    return absl::StrCat(Shortened(text, kShown), " (", field.levels.size(), " in all)");
  }
  if (field.type == Type::kBoolean) return "false, true";
  const std::string low = ToString(field.minimum);
  const std::string high = ToString(field.maximum);
  if (IsMissing(field.minimum)) return IsMissing(field.maximum) ? "any" : "at most " + high;
  return IsMissing(field.maximum) ? "at least " + low : low + " to " + high;
}

class SchemaCommand final : public Command {
  void Declare(Flags& flags) override {
    flags.Add("--all", &all_, "Show long lists of values in full");
    session_.Declare(flags);
    session_.DeclareRelease(flags);
  }

  absl::Status Run() override {
    PRIVSQ_RETURN_IF_ERROR(session_.Connect());
    const Dataset& dataset = session_.oracle().dataset();
    const double rows = std::round(dataset.size.rows);
    const double error = std::ceil(dataset.SizeError(0.05));
    if (session_.json()) {
      Json report = {{"name", dataset.name}};
      report.update(ToJson(dataset.schema));
      report["rows"] = {{"value", rows}, {"low", rows - error}, {"high", rows + error}};
      report["max_rows"] = dataset.max_rows;
      report["data_version"] = dataset.version;
      if (!session_.from_release())
        report["guarantee"] = {{"epsilon", dataset.guarantee.epsilon},
                               {"delta", dataset.guarantee.delta}};
      PrintJson(report);
      return absl::OkStatus();
    }
    PrintLine(absl::StrFormat(
        "%s: about %.0f rows (give or take %.0f)%s; %s\n", dataset.name, std::max(rows, 0.0), error,
        dataset.max_rows > 1 ? absl::StrCat(", at most ", dataset.max_rows, " a person") : "",
        session_.from_release() ? "free to use" : GuaranteeText(dataset.guarantee)));
    TextTable table;
    for (const char* heading : {"column", "type", "missing", "values"}) table.AddColumn(heading);
    for (const Field& field : dataset.schema.fields) {
      table.AddRow({field.name, std::string(TypeName(field.type)),
                    field.required ? "never" : "maybe", ValuesText(field, all_)});
    }
    table.Print();
    return absl::OkStatus();
  }

  Session session_;
  bool all_ = false;
};

class BudgetCommand final : public Command {
  void Declare(Flags& flags) override { session_.Declare(flags); }

  absl::Status Run() override {
    PRIVSQ_RETURN_IF_ERROR(session_.Connect());
    PRIVSQ_ASSIGN_OR_RETURN(const Balance balance, session_.remote().Budget());
    const Dataset& dataset = session_.oracle().dataset();
    const std::pair<const char*, Cost> amounts[] = {
        {"granted", balance.granted}, {"spent", balance.spent}, {"remaining", balance.remaining}};
    if (session_.json()) {
      Json report = {{"dataset", dataset.name}};
      for (const auto& [name, cost] : amounts) report[name] = CostJson(dataset.guarantee, cost);
      PrintJson(report);
      return absl::OkStatus();
    }
    TextTable table;
    table.AddColumn(dataset.name);
    table.AddColumn("share", Align::kRight);
    table.AddColumn("privacy");
    table.AddColumn("");
    for (const auto& [name, cost] : amounts) {
      const double share = cost.real_loss() / std::max(balance.granted.real_loss(), 1e-12);
      table.AddRow({name, PercentText(share), dataset.guarantee.Describe(cost), Bar(share)});
    }
    table.Print();
    if (balance.remaining.loss < balance.granted.loss - balance.spent.loss) {
      PrintLine(
          "\nThe dataset's own cap, which all analysts share, has less left than your grant.");
    }
    if (!dataset.guarantee.pure()) {
      PrintLine("\nRho is what adds up. Each epsilon is what that amount would mean alone.");
    }
    return absl::OkStatus();
  }

  Session session_;
};

// The newest `limit` entries, or all for 0.
absl::StatusOr<HistoryPage> ReadHistory(RemoteOracle& remote, int64_t limit) {
  constexpr int64_t kPage = 1000;
  HistoryPage all;
  do {
    const int64_t wanted =
        limit == 0 ? kPage : std::min<int64_t>(kPage, limit - all.entries.size());
    PRIVSQ_ASSIGN_OR_RETURN(HistoryPage page,
                            remote.History(all.next, static_cast<int32_t>(wanted)));
    std::ranges::move(page.entries, std::back_inserter(all.entries));
    all.next = page.next;
  } while (all.next != 0 && (limit == 0 || all.entries.size() < limit));
  return all;
}

class HistoryCommand final : public Command {
  void Declare(Flags& flags) override {
    flags
        .Add("--limit", &limit_,
             "Show the newest N requests, or all for 0 (default 50, or all as JSON)")
        .Placeholder("N");
    session_.Declare(flags);
  }

  absl::Status Run() override {
    const int64_t limit = limit_.value_or(session_.json() ? 0 : 50);
    if (limit < 0) return BadInput("--limit cannot be negative");
    PRIVSQ_RETURN_IF_ERROR(session_.Connect());
    PRIVSQ_ASSIGN_OR_RETURN(const HistoryPage history, ReadHistory(session_.remote(), limit));
    const Guarantee& guarantee = session_.oracle().dataset().guarantee;
    if (session_.json()) {
      Json entries = Json::array();
      for (const HistoryEntry& entry : history.entries) {
        entries.push_back(
            {{"time", absl::FormatTime(absl::RFC3339_sec, absl::FromUnixMicros(entry.unix_micros),
                                       absl::UTCTimeZone())},
             {"request_id", entry.request_id},
             {"call", entry.call},
             {"summary", entry.summary},
             {"state", entry.state},
             {"cost", CostJson(guarantee, entry.cost)}});
      }
      PrintJson({{"history", std::move(entries)}});
    } else if (history.entries.empty()) {
      PrintLine("You have asked nothing yet.");
    } else {
      TextTable table;
      for (const char* heading : {"time", "call", "state", "cost", "request"})
        table.AddColumn(heading);
      for (const HistoryEntry& entry : history.entries) {
        table.AddRow({absl::FormatTime("%Y-%m-%d %H:%M:%S", absl::FromUnixMicros(entry.unix_micros),
                                       absl::LocalTimeZone()),
                      entry.call, entry.state, guarantee.Describe(entry.cost),
                      Shortened(entry.summary, 80)});
      }
      table.Print();
      if (history.next != 0) PrintLine("\nThere are older requests; --limit 0 shows all.");
    }
    return absl::OkStatus();
  }

  Session session_;
  std::optional<int64_t> limit_;
};

const Registration<SchemaCommand> kSchema("schema", "The dataset's columns and their public values",
                                          Section::kLook);
const Registration<BudgetCommand> kBudget("budget", "What you have spent and what is left",
                                          Section::kLook);
const Registration<HistoryCommand> kHistory("history",
                                            "Your requests and what each cost, newest first",
                                            Section::kLook);

}  // namespace
}  // namespace privsq::cli
