#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/model/printable.h"
#include "server/draft/draft.h"

namespace privsq {
namespace {

std::string Choice(const Field& field) {
  constexpr size_t kShown = 6;
  if (field.listed()) {
    std::vector<std::string> shown;
    for (size_t i = 0; i < std::min(field.levels.size(), kShown + 1); ++i) {
      shown.push_back(i == kShown ? "..." : Printable(ToString(field.levels[i])));
    }
    return absl::StrCat(field.levels.size(), " values: ", absl::StrJoin(shown, ", "));
  }
  if (field.open()) return "open";
  if (field.type == Type::kBoolean) return "true or false";
  if (!field.bounded()) return "no bounds: too few rows to find them";
  return absl::StrCat(ToString(field.minimum), " to ", ToString(field.maximum));
}

}  // namespace

std::string DescribeDraft(std::span<const Field> fields, Cost cost, const Guarantee& guarantee) {
  std::string out = absl::StrFormat(
      "Drafted %d %s privately, for %s, which is %.3g%% of the cap:\n", fields.size(),
      fields.size() == 1 ? "column" : "columns", guarantee.Describe(cost),
      100 * cost.real_loss() / guarantee.Cap().real_loss());
  size_t width = 0;
  for (const Field& field : fields) width = std::max(width, Printable(field.name).size());
  for (const Field& field : fields) {
    absl::StrAppendFormat(&out, "  %-*s  %-7s  %s\n", std::min<size_t>(width, 40),
                          Printable(field.name), TypeName(field.type), Choice(field));
  }
  out +=
      "Values too rare to see through the noise are clamped or become missing. To keep them,\n"
      "declare what is public knowledge in the schema, or raise --draft-share.\n";
  if (std::any_of(fields.begin(), fields.end(), [](const Field& field) { return field.open(); })) {
    absl::StrAppend(&out, "An open column can be filtered but not grouped. ",
                    guarantee.pure() ? "With --delta 0, categories cannot be drafted"
                                     : "Its values were too rare to list",
                    "; declare an enum if you know them.\n");
  }
  return out;
}

}  // namespace privsq
