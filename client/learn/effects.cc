#include "client/learn/effects.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/learn/svg.h"

namespace privsq {
namespace {

constexpr double kLabels = 190;  // The width for names.
constexpr double kPlot = 260;
constexpr double kLine = 16;
constexpr char kRaises[] = "#c4572e";
constexpr char kLowers[] = "#2e6fa8";

std::string Shortened(const std::string& text) {
  size_t length = 25;
  if (text.size() <= length) return text;
  while (length > 0 && (text[length] & 0xC0) == 0x80) --length;
  return text.substr(0, length) + "…";
}

// A bar and an interval for each row, on a scale from -`reach` to `reach`.
std::string BarsFigure(const std::vector<Coefficient>& rows, const std::vector<double>& shares,
                       double reach) {
  const double bottom = kLine * static_cast<double>(rows.size());
  Svg svg(kLabels + kPlot + 60, bottom + 24);
  const auto x = [&](double score) {
    return kLabels + kPlot / 2 * (1 + std::clamp(score / reach, -1.0, 1.0));
  };
  for (const double tick : {-reach, 0.0, reach}) {
    svg.Line({{x(tick), 0}, {x(tick), bottom}}, "#ccc");
    svg.Text(x(tick), bottom + 12, absl::StrFormat("%.2g", tick), "middle", "#666");
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    const Coefficient& row = rows[i];
    const double y = kLine * (static_cast<double>(i) + 0.5);
    svg.Text(kLabels - 6, y, Shortened(row.name), "end");
    svg.Box(std::min(x(0), x(row.value)), y - 6, std::abs(x(row.value) - x(0)), 12,
            row.value > 0 ? kRaises : kLowers, 1, absl::StrFormat("%s: %.3g", row.name, row.value));
    svg.Line({{x(row.low), y}, {x(row.high), y}}, "#222");
    if (!shares.empty())
      svg.Text(kLabels + kPlot + 52, y, absl::StrFormat("%.1f%%", 100 * shares[i]), "end", "#666");
  }
  return std::move(svg).Finish();
}

std::string ColumnFigure(const Effect& effect, double reach) {
  std::vector<Coefficient> rows;
  for (size_t i = 0; i < effect.scores.size(); ++i) {
    const double margin = effect.errors.empty() ? 0 : 2 * effect.errors[i];
    rows.push_back({effect.groups[0][i], effect.scores[i], effect.scores[i] - margin,
                    effect.scores[i] + margin});
  }
  return BarsFigure(rows, effect.shares, reach);
}

std::string PairFigure(const Effect& effect) {
  const std::vector<std::string>& down = effect.groups[0];
  const std::vector<std::string>& across = effect.groups[1];
  double reach = 1e-9;
  for (const double score : effect.scores) reach = std::max(reach, std::abs(score));
  const auto x = [](size_t column) { return kLabels + 1.5 * kLine * static_cast<double>(column); };
  const auto y = [](size_t row) { return kLine * static_cast<double>(row); };
  Svg svg(std::max(x(across.size()), kLabels + kPlot + 60), y(down.size()) + 150);
  for (size_t row = 0; row < down.size(); ++row) {
    svg.Text(kLabels - 6, y(row) + kLine / 2, Shortened(down[row]), "end");
    for (size_t column = 0; column < across.size(); ++column) {
      const double score = effect.scores[row * across.size() + column];
      svg.Box(x(column), y(row), 1.5 * kLine - 1, kLine - 1, score > 0 ? kRaises : kLowers,
              std::abs(score) / reach,
              absl::StrFormat("%s, %s: %.3g", down[row], across[column], score));
    }
  }
  for (size_t column = 0; column < across.size(); ++column) {
    svg.Text(x(column) + 0.75 * kLine, y(down.size()) + 8, Shortened(across[column]), "end", "#222",
             -45);
  }
  svg.Text(kLabels, y(down.size()) + 140, absl::StrFormat("Full colour is a score of %.2g.", reach),
           "start", "#666");
  return std::move(svg).Finish();
}

}  // namespace

std::string EffectTitle(const Model& model, const Effect& effect) {
  const std::string columns = absl::StrJoin(effect.columns, " x ");
  if (model.task != Model::Task::kMulticlass) return columns;
  return absl::StrCat(columns, " (for ", ToString(Expr(model.classes[effect.output])), ")");
}

double EffectStrength(const Effect& effect) {
  double squares = 0;
  double total = 0;
  for (size_t i = 0; i < effect.scores.size(); ++i) {
    const double share = effect.shares.empty() ? 1 : std::max(effect.shares[i], 0.0);
    squares += share * effect.scores[i] * effect.scores[i];
    total += share;
  }
  return total > 0 ? std::sqrt(squares / total) : 0;
}

absl::StatusOr<std::string> EffectsPage(const Model& model) {
  if (model.effects.empty() && model.coefficients.empty()) {
    return BadInput("a ", model.learner, " model has no effects or coefficients to plot");
  }
  const std::string title =
      EscapeMarkup(absl::StrCat(model.learner, " model of ", ToString(model.label)));
  std::string page =
      absl::StrCat("<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><title>", title,
                   "</title>\n<style>body{font:15px sans-serif;margin:2em;color:#222}"
                   "figure{display:inline-block;vertical-align:top;margin:0 1.5em 2em 0}"
                   "figcaption{font-weight:bold;margin-bottom:.5em}</style>\n<h1>",
                   title, "</h1>\n<p>Orange raises the ",
                   model.task == Model::Task::kRegression ? "prediction" : "log-odds",
                   " and blue lowers it. A black line is an interval. A percentage is a group's "
                   "share of the rows.</p>\n");
  const auto add = [&](const std::string& caption, const std::string& figure) {
    absl::StrAppend(&page, "<figure><figcaption>", EscapeMarkup(caption), "</figcaption>\n", figure,
                    "</figure>\n");
  };
  // The columns share one scale, so that they can be compared.
  double reach = 1e-9;
  for (const Effect& effect : model.effects) {
    for (const double score : effect.scores) reach = std::max(reach, 1.1 * std::abs(score));
  }
  for (const Effect& effect : model.effects) {
    add(EffectTitle(model, effect),
        effect.columns.size() == 1 ? ColumnFigure(effect, reach) : PairFigure(effect));
  }
  if (!model.coefficients.empty()) {
    reach = 1e-9;
    for (const Coefficient& row : model.coefficients)
      reach = std::max(reach, 1.2 * std::abs(row.value));
    add("Coefficients", BarsFigure(model.coefficients, {}, reach));
  }
  return page + "</html>\n";
}

}  // namespace privsq
