// The adaptive release as a part of the reductions.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "client/release/interfaces.h"

namespace privsq {

// Releases the `way`-way tables of `columns`, whatever the size of their domain. It proves no bound
// on its error, so it takes a budget and reports an error of 1.
class AdaptiveReleaser final : public Releaser {
 public:
  AdaptiveReleaser(std::vector<std::string> columns, int way)
      : columns_(std::move(columns)), way_(way) {}

  absl::StatusOr<Released> Run(Oracle& oracle, const Aim& aim) const override;

 private:
  std::vector<std::string> columns_;
  int way_;
};

}  // namespace privsq
