// The files that `release` and `sample` write.
#pragma once

#include <optional>
#include <string>

#include "client/cli/command.h"
#include "client/release/release.h"

namespace privsq::cli {

struct ReleaseFiles {
  std::string out;
  std::string report;
  std::string saved;  // Written by `release`, read by `sample`.
  std::optional<int64_t> rows;
  int64_t seed = 0;

  // All but `saved`.
  void Declare(Flags& flags);
  // Finds what would keep Write from working, before anything is spent. `kind` is the release's.
  absl::Status Check(absl::string_view kind) const;
  // Writes the rows and the report. Says so in `summary`, and to people unless `quiet`.
  absl::Status Write(const Release& release, bool quiet, Json& summary) const;
};

}  // namespace privsq::cli
