#include "server/main/access.h"

#include <chrono>
#include <cmath>
#include <cstdio>
#include <thread>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/model/printable.h"
#include "nlohmann/json.hpp"
#include "server/rpc/admin_client.h"

namespace privsq {
namespace {

constexpr std::chrono::milliseconds kPause(10);
constexpr int kPausesBeforeTelling = 300;
constexpr int kPausesBeforeGivingUp = 60'000;

// Calls `attempt` until it gives something or fails.
template <typename T>
absl::StatusOr<std::unique_ptr<T>> Patiently(const Directory& directory, auto attempt) {
  for (int pauses = 0; pauses < kPausesBeforeGivingUp; ++pauses) {
    absl::StatusOr<std::unique_ptr<T>> reached = attempt();
    if (!reached.ok() || *reached != nullptr) return reached;
    if (pauses == kPausesBeforeTelling)
      std::fputs("waiting for another privsqd to finish with the directory\n", stderr);
    std::this_thread::sleep_for(kPause);
  }
  return absl::UnavailableError(
      absl::StrCat("another privsqd is still using ", directory.root.string()));
}

// Null if the directory is in use.
absl::StatusOr<std::unique_ptr<Office>> TryOffice(const Directory& directory) {
  PRIVSQ_RETURN_IF_ERROR(directory.Check());
  PRIVSQ_ASSIGN_OR_RETURN(std::optional<Lock> lock, TryLock(directory.ledger_lock()));
  if (!lock) return nullptr;
  return Office::Open(directory, *std::move(lock));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Admin>> Reach(const Directory& directory) {
  return Patiently<Admin>(directory, [&]() -> absl::StatusOr<std::unique_ptr<Admin>> {
    PRIVSQ_ASSIGN_OR_RETURN(std::unique_ptr<Office> office, TryOffice(directory));
    if (office != nullptr) return office;
    return ConnectToServer(directory);
  });
}

absl::StatusOr<std::unique_ptr<Office>> OpenOffice(const Directory& directory) {
  return Patiently<Office>(directory, [&] { return TryOffice(directory); });
}

absl::StatusOr<Json> ReadStatus(Admin& admin) {
  PRIVSQ_ASSIGN_OR_RETURN(const std::string text, admin.StatusJson());
  return ParseJson(text);
}

absl::StatusOr<Json> ChooseDataset(const Json& status, const std::string& name) {
  std::vector<std::string> names;
  const Json* chosen = nullptr;
  for (const Json& dataset : status.at("datasets")) {
    if (dataset.at("version") == 0) continue;
    names.push_back(dataset.at("name").get<std::string>());
    if (name.empty() || names.back() == name) chosen = &dataset;
  }
  if (name.empty() && names.size() > 1)
    return BadInput("name the dataset: one of ", absl::StrJoin(names, ", "));
  if (chosen == nullptr) return NoSuch("dataset", name, names);
  return *chosen;
}

Guarantee GuaranteeIn(const Json& dataset) {
  return {dataset.at("epsilon").get<double>(), dataset.at("delta").get<double>()};
}

std::string AmountText(const Json& amount) {
  return absl::StrFormat("epsilon %.3g (%.4g%% of the cap)", amount.at("epsilon").get<double>(),
                         std::round(1e5 * amount.at("share").get<double>()) / 1e3);
}

void Say(absl::string_view lines) {
  const std::string text = PrintableLines(lines);
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

}  // namespace privsq
