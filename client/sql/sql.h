// Answers SQL from an oracle.
#pragma once

#include <memory>
#include <string>

#include "client/oracle/oracle.h"
#include "client/stats/results.h"

namespace privsq {

// SELECT statements, separated by ';', that have been parsed but not yet matched with a schema.
class SqlBatch {
 public:
  static absl::StatusOr<SqlBatch> Parse(absl::string_view text);

  // What the first FROM names, or nothing.
  std::string table() const;

  // One table for each statement, for one price and at one confidence. With `any_table`, FROM may
  // name anything, as it may for a public table or a release.
  absl::StatusOr<Results> Run(Oracle& oracle, const AskOptions& options,
                              bool any_table = false) const;

 private:
  struct Parsed;
  std::shared_ptr<const Parsed> parsed_;
};

absl::StatusOr<Results> RunSql(Oracle& oracle, absl::string_view text, const AskOptions& options);

// Whether `FROM written` means `dataset`. Letter case does not matter, and an underscore stands for
// any punctuation, so that pums_persons needs no quotes.
bool NamesDataset(absl::string_view written, absl::string_view dataset);

}  // namespace privsq
