// The adaptive release: a graphical model, fitted to the noisy tables that Select finds it gets
// most wrong. It sees the data only through the oracle, so it is as private as its receipts say.
#pragma once

#include <memory>
#include <string>

#include "client/release/methods.h"

namespace privsq {

inline constexpr char kAdaptiveKind[] = "adaptive";

absl::StatusOr<ReleaseResult> ReleaseAdaptive(Oracle& oracle, const ReleaseRequest& request);

// From the State() of a release of kAdaptiveKind.
absl::StatusOr<std::shared_ptr<const Release>> LoadAdaptiveRelease(const Json& state);

// One self-contained HTML page that plots `rows`, a sample of an adaptive `release`, against the
// noisy tables behind it, and says which relations were measured.
absl::StatusOr<std::string> AdaptiveReport(const Release& release, const Table& rows);

}  // namespace privsq
