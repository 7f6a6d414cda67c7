// The page that shows how far a release can be trusted. It uses only what the release holds.

#include <set>
#include <utility>

#include "absl/strings/str_format.h"
#include "client/learn/svg.h"
#include "client/synth/adaptive.h"
#include "client/synth/model_release.h"
#include "client/synth/plots.h"

namespace privsq {
namespace {

constexpr char kHead[] = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Synthetic data report</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 1400px; margin: 2em auto;
       padding: 0 1.5em }
p { max-width: 75ch }
h2 { margin-top: 1.6em }
h3 { font-size: 14px; margin: 0 0 .6em; overflow-wrap: anywhere }
small, figcaption { color: #5b6675; font-size: 12px; font-weight: normal }
.note { background: #fff4d6; border-left: 4px solid #d99a00; padding: .5em 1em }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(380px, 100%), 1fr));
         gap: 1em }
figure { margin: 0; padding: .8em; border: 1px solid #dde2e8; border-radius: 6px }
svg { display: block; font-size: 10.5px; fill: #1c2430 }
svg rect { fill: #9cc3e6 }
svg path { stroke: #b3400c; stroke-width: 1.3 }
svg circle { fill: #b3400c }
.end { text-anchor: end }
.middle { text-anchor: middle }
i { display: inline-block; width: .9em; height: .9em; margin: 0 .3em -.1em 0 }
svg .full, .full { fill: #1d5c96; background: #1d5c96 }
svg .coarse, .coarse { fill: #9cc3e6; background: #9cc3e6 }
svg .assumed, .assumed { fill: #eef0f3; background: #eef0f3 }
svg .same { fill: #fff }
</style>
)";

constexpr char kRelations[] = R"(<h2>Which relations were measured</h2>
<p>%d of the %d pairs of columns were measured together. The model only assumes the others: it
takes them to be related through the measured pairs and in no other way. The same holds for any
three or more columns that have no plot below. Check a finding that rests on one of those with a
query before you trust it.</p>
<p><i class="full"></i>measured, every value &emsp; <i class="coarse"></i>measured, with values
merged into groups &emsp; <i class="assumed"></i>assumed</p>
)";

constexpr char kPlots[] = R"(<h2>Columns</h2>
<p>Bars are counts of the synthetic rows. Dots are the noisy counts from the private table, and each
line covers the true count about 95 times in 100. The model was fitted to these dots, so agreement
shows a good fit, and says nothing about tables that were not measured. Point at a bar for its
figures.</p>
)";

size_t MeasuredPairs(const synth::Model& model) {
  std::set<std::pair<int, int>> pairs;
  for (const synth::Measurement& table : model.measurements) {
    for (const synth::Axis a : table.scope) {
      for (const synth::Axis b : table.scope) {
        if (a.column < b.column) pairs.emplace(a.column, b.column);
      }
    }
  }
  return pairs.size();
}

}  // namespace

absl::StatusOr<std::string> AdaptiveReport(const Release& release, const Table& rows) {
  const auto* adaptive = dynamic_cast<const synth::ModelRelease*>(&release);
  if (adaptive == nullptr) return BadInput("only a release by the adaptive method has a report");
  const synth::Model& model = adaptive->model();
  std::vector<Statistic> statistics;
  for (const synth::Measurement& table : model.measurements) {
    statistics.emplace_back();
    for (const auto [column, level] : table.scope) {
      statistics.back().keys.push_back(model.codings[column].KeyAt(model.domain[column], level));
    }
  }
  PRIVSQ_ASSIGN_OR_RETURN(const auto counts, synth::ScaledSums(rows, statistics, model.rows));
  std::string columns, relations;
  for (size_t i = 0; i < counts.size(); ++i) {
    const synth::Measurement& table = model.measurements[i];
    (table.scope.size() == 1 ? columns : relations) += synth::TableFigure(model, table, counts[i]);
  }

  const size_t width = model.domain.size();
  std::string page = absl::StrFormat(
      "%s<h1>Synthetic data report</h1>\n<p>%d synthetic rows of %d columns, from %s. The source "
      "has about %.0f rows, and counts are on that scale. This page is made from %d noisy tables "
      "that were already paid for, and is as safe to share as the rows.</p>\n",
      kHead, rows.rows(), width, EscapeMarkup(model.source), model.rows, counts.size());
  for (const std::string& note : model.notes) {
    absl::StrAppend(&page, "<p class='note'>", EscapeMarkup(note), "</p>\n");
  }
  absl::StrAppendFormat(&page, kRelations, MeasuredPairs(model), width * (width - 1) / 2);
  absl::StrAppend(&page, synth::RelationGrid(model), kPlots, "<div class='plots'>", columns,
                  "</div>\n");
  if (!relations.empty()) {
    absl::StrAppend(&page, "<h2>Measured relations</h2>\n<div class='plots'>", relations,
                    "</div>\n");
  }
  return page + "</html>\n";
}

}  // namespace privsq
