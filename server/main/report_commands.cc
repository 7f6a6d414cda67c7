// The commands that only read.
#include "absl/strings/str_format.h"
#include "nlohmann/json.hpp"
#include "server/main/access.h"
#include "server/main/commands.h"
#include "server/rpc/admin_client.h"

namespace privsq {
namespace {

std::string Text(const Json& json, const char* key) { return json.at(key).get<std::string>(); }

std::string Percent(const Json& amount) {
  const double share = amount.at("share").get<double>();
  return share > 0 && share < 5e-5 ? "<0.01%" : absl::StrFormat("%.2f%%", 100 * share);
}

int Characters(const std::string& text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::string GrantTable(const Json& grants) {
  if (grants.empty()) return "  No grants yet.\n";
  int width = 7;
  for (const Json& grant : grants) width = std::max(width, Characters(Text(grant, "analyst")));
  constexpr absl::string_view kRow = "  %-*s  %8s  %8s  %8s  %9s  %9s%s\n";
  std::string table = absl::StrFormat(kRow, width, "analyst", "granted", "spent", "in jobs",
                                      "remaining", "requests", "");
  for (const Json& grant : grants) {
    const std::string name = Text(grant, "analyst");
    absl::StrAppendFormat(&table, kRow, width + static_cast<int>(name.size()) - Characters(name),
                          name, Percent(grant.at("granted")), Percent(grant.at("spent")),
                          Percent(grant.at("reserved")), Percent(grant.at("remaining")),
                          DumpJson(grant.at("requests")),
                          grant.at("revoked") == true ? "  revoked" : "");
  }
  return table;
}

std::string DatasetText(const Json& dataset) {
  const Guarantee guarantee = GuaranteeIn(dataset);
  std::string text = absl::StrCat("\n", Text(dataset, "name"), ": ");
  if (dataset.at("version") == 0)
    text += "its load did not finish; run 'privsqd add' again\n";
  else
    absl::StrAppendFormat(&text, "version %d, about %.0f rows, %d columns\n",
                          dataset.at("version").get<int64_t>(),
                          std::max(0.0, dataset.at("noisy_rows").get<double>()),
                          dataset.at("schema").at("fields").size());
  absl::StrAppendFormat(&text, "  cap        epsilon %g, delta %g\n  spent      %s\n",
                        guarantee.epsilon, guarantee.delta, AmountText(dataset.at("spent")));
  if (dataset.contains("marked"))
    absl::StrAppend(&text, "  marked     ", AmountText(dataset.at("marked")),
                    ": the high-water mark saw this much spent\n");
  absl::StrAppend(&text, "  remaining  ", AmountText(dataset.at("remaining")), "\n\n",
                  GrantTable(dataset.at("grants")));
  return text;
}

std::string StatusText(const Json& status) {
  std::string text = status.at("serving") == true
                         ? absl::StrCat("Serving on ", Text(status, "address"), ".\n")
                         : "No server is running.\n";
  if (!status.at("sealed").is_null())
    absl::StrAppend(&text, "The ledger is SEALED: ", Text(status, "sealed"),
                    ".\nNothing is answered until 'privsqd reconcile' accounts for what was spent "
                    "since.\nRevocations made since are undone: check the grants below.\n");
  else if (!status.at("problem").is_null())
    absl::StrAppend(&text, "Problem: ", Text(status, "problem"), ".\n");
  for (const Json& dataset : status.at("datasets")) text += DatasetText(dataset);
  for (const Json& analyst : status.at("analysts"))
    if (analyst.value("renew_soon", false))
      absl::StrAppend(&text, "\nThe profile of ", Text(analyst, "name"), " expires at ",
                      Text(analyst, "certificate_expires"), ": run 'privsqd renew'.\n");
  return text;
}

}  // namespace

absl::Status StatusCommand(const Directory& directory, bool json) {
  PRIVSQ_ASSIGN_OR_RETURN(const std::unique_ptr<Admin> admin, Reach(directory));
  PRIVSQ_ASSIGN_OR_RETURN(const Json status, ReadStatus(*admin));
  Say(json ? DumpJson(status, 2) + "\n" : StatusText(status));
  return absl::OkStatus();
}

absl::Status AuditCommand(const Directory& directory, int64_t after) {
  PRIVSQ_ASSIGN_OR_RETURN(const std::unique_ptr<Admin> admin, Reach(directory));
  while (true) {
    PRIVSQ_ASSIGN_OR_RETURN(const std::string text, admin->AuditJson(after));
    PRIVSQ_ASSIGN_OR_RETURN(const Json page, ParseJson(text));
    std::string lines;
    for (const Json& line : page) absl::StrAppend(&lines, DumpJson(line), "\n");
    Say(lines);
    if (std::ferror(stdout) != 0) return absl::InternalError("cannot write the audit");
    if (page.size() < kAuditPage) return absl::OkStatus();
    after = page.back().at("sequence").get<int64_t>();
  }
}

absl::Status HealthCommand(const Directory& directory) {
  PRIVSQ_ASSIGN_OR_RETURN(const std::unique_ptr<Admin> admin, ConnectToServer(directory));
  if (admin == nullptr)
    return absl::UnavailableError(
        absl::StrCat("no server is running on ", directory.root.string()));
  PRIVSQ_ASSIGN_OR_RETURN(const Json status, ReadStatus(*admin));
  if (!status.at("problem").is_null()) return absl::UnavailableError(Text(status, "problem"));
  Say("healthy\n");
  return absl::OkStatus();
}

}  // namespace privsq
