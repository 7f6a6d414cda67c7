// Drafts the types, bounds and categories that a schema leaves out.
//
// Neighbours: add or remove one person, of whom the tallies hold one row.
// Claim: the drafted fields are cost.delta-approximate cost.loss-zCDP, or on a pure dataset
// cost.loss-DP. Not covered: running time, and the curator's own report and errors.
//
// Proof: a tally is read only as an argument of DraftNoise, and one row moves one count of each
// such argument by at most 1 (tally.h). So each call is private at the cost it is given. There are
// three rounds: votes on types; a histogram or the common texts of each column; and, for integers
// with a wide range, their common values and a count of all the others. Which calls a round makes
// depends only on what earlier rounds released, and on every path the costs total at most `cost`,
// so they compose to it. All else is post-processing.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/model/budget.h"
#include "common/model/schema.h"
#include "server/draft/draft_noise.h"
#include "server/draft/tally.h"

namespace privsq {

struct Gap {
  Field field;  // What was declared, which is kept.
  bool typed = false;
};

// Whether the schema leaves something about `gap` to be drafted. A declared string stays open.
bool NeedsDraft(const Gap& gap);

// `share` of the cap, less any delta that these gaps could not use. Refuses too small a share.
absl::StatusOr<Cost> DraftCost(std::span<const Gap> gaps, const Guarantee& guarantee, double share);

// A field for each gap, from its tally.
absl::StatusOr<std::vector<Field>> Draft(std::span<const Gap> gaps,
                                         std::span<const ColumnTally> tallies, Cost cost,
                                         DraftNoise& noise);

// For the curator: what was chosen, and what it cost.
std::string DescribeDraft(std::span<const Field> fields, Cost cost, const Guarantee& guarantee);

}  // namespace privsq
