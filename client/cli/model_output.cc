#include "client/cli/model_output.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/cli/terminal.h"
#include "client/learn/effects.h"

namespace privsq::cli {
namespace {

constexpr TextTable::Align kRight = TextTable::Align::kRight;

std::string Short(double number) { return absl::StrFormat("%.4g", number); }

std::string CellName(const Effect& effect, size_t cell) {
  std::vector<std::string> parts(effect.groups.size());
  for (size_t i = parts.size(); i-- > 0; cell /= effect.groups[i].size()) {
    parts[i] = effect.groups[i][cell % effect.groups[i].size()];
  }
  return absl::StrJoin(parts, " x ");
}

void PrintCoefficients(const std::vector<Coefficient>& coefficients) {
  TextTable table;
  table.AddColumn("term");
  for (const char* heading : {"estimate", "low", "high"}) table.AddColumn(heading, kRight);
  for (const Coefficient& row : coefficients)
    table.AddRow({row.name, Short(row.value), Short(row.low), Short(row.high)});
  table.Print();
}

void PrintEffect(const Model& model, const Effect& effect) {
  TextTable table;
  table.AddColumn(EffectTitle(model, effect));
  for (const char* heading : {"score", "noise", "rows"}) table.AddColumn(heading, kRight);
  for (size_t cell = 0; cell < effect.scores.size(); ++cell) {
    table.AddRow(
        {CellName(effect, cell), absl::StrFormat("%+.3f", effect.scores[cell]),
         effect.errors.empty() ? "" : absl::StrFormat("%.3f", effect.errors[cell]),
         effect.shares.empty() ? "" : absl::StrFormat("%.1f%%", 100 * effect.shares[cell])});
  }
  table.Print();
}

void PrintStrengths(const Model& model) {
  TextTable table;
  table.AddColumn("effect");
  table.AddColumn("strength", kRight);
  for (const char* heading : {"", "lowest at", "highest at"}) table.AddColumn(heading);
  double strongest = 1e-12;
  for (const Effect& effect : model.effects)
    strongest = std::max(strongest, EffectStrength(effect));
  for (const Effect& effect : model.effects) {
    const auto [lowest, highest] = std::minmax_element(effect.scores.begin(), effect.scores.end());
    const double strength = EffectStrength(effect);
    table.AddRow({EffectTitle(model, effect), absl::StrFormat("%.3f", strength),
                  Bar(strength / strongest, 12), CellName(effect, lowest - effect.scores.begin()),
                  CellName(effect, highest - effect.scores.begin())});
  }
  table.Print();
}

}  // namespace

void PrintModel(const Model& model, bool in_full) {
  PrintLine(
      absl::StrCat(model.learner, " model of ", ToString(model.label), ", from ", model.dataset,
                   ColumnsOf(model.filter).empty() ? "" : " where " + ToString(model.filter)));
  PrintLine();
  if (!model.rule.empty()) {
    for (const absl::string_view line : absl::StrSplit(model.rule, '\n'))
      PrintLine(absl::StrCat("  ", line));
    PrintLine();
  }
  if (!model.coefficients.empty()) {
    PrintCoefficients(model.coefficients);
    PrintLine();
  }
  if (!model.effects.empty()) {
    PrintStrengths(model);
    PrintLine();
  }
  for (const Effect& effect : model.effects) {
    if (!in_full) break;
    PrintEffect(model, effect);
    PrintLine();
  }
  if (!model.guarantee.empty()) PrintLine(model.guarantee);
}

}  // namespace privsq::cli
