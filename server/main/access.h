// How a command reaches a directory, and what the commands share.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/model/json.h"
#include "server/curator/office.h"

namespace privsq {

// The running server if there is one, and otherwise the directory itself, which stays locked while
// the result lives. Waits for another command, or for a server that is starting or stopping.
absl::StatusOr<std::unique_ptr<Admin>> Reach(const Directory& directory);
// Waits for another command, and never uses a server.
absl::StatusOr<std::unique_ptr<Office>> OpenOffice(const Directory& directory);

absl::StatusOr<Json> ReadStatus(Admin& admin);
// The entry of `status` for a dataset that has been loaded. An empty `name` means the only one.
absl::StatusOr<Json> ChooseDataset(const Json& status, const std::string& name);
Guarantee GuaranteeIn(const Json& dataset);

// "epsilon 0.52 (3.1% of the cap)", of an amount in a status.
std::string AmountText(const Json& amount);

// To standard output, at once.
void Say(absl::string_view lines);

}  // namespace privsq
