#include "client/synth/plots.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/learn/svg.h"

namespace privsq::synth {
namespace {

using absl::StrAppend;
using absl::StrAppendFormat;

constexpr size_t kMostBars = 12;
constexpr double kWidth = 420;

// At most about `length` bytes, cut between characters.
std::string Shortened(std::string text, size_t length) {
  if (text.size() <= length) return text;
  while (length > 0 && (text[length] & 0xC0) == 0x80) --length;
  return text.substr(0, length) + "…";
}

std::string CellLabel(const Model& model, const Scope& scope, size_t cell, size_t length) {
  std::vector<std::string> parts(scope.size());
  for (size_t i = scope.size(); i-- > 0;) {
    const Axis axis = scope[i];
    const std::vector<int32_t>& starts = model.domain[axis.column].starts(axis.level);
    const size_t group = cell % (starts.size() - 1);
    cell /= starts.size() - 1;
    parts[i] = Shortened(model.codings[axis.column].Label(starts[group], starts[group + 1]),
                         length / scope.size());
  }
  return EscapeMarkup(absl::StrJoin(parts, " · "));
}

// Draws cells side by side. Counts rise along x, and a caller may turn the whole drawing.
class Bars {
 public:
  Bars(const Model& model, const Measurement& table, std::span<const double> synthetic,
       double length)
      : model_(model), table_(table), synthetic_(synthetic) {
    top_ = std::max({std::ranges::max(table.counts) + kBarDeviations * table.noise,
                     std::ranges::max(synthetic), 1.0});
    scale_ = length / top_;
  }

  double top() const { return top_; }

  std::string Draw(size_t cell, double at, double thickness) const {
    const double measured = table_.counts[cell], reach = kBarDeviations * table_.noise;
    const auto x = [&](double count) { return std::max(count, 0.0) * scale_; };
    const double middle = at + thickness / 2;
    return absl::StrFormat(
        "<g><title>%s: synthetic %.0f, measured %.0f ± %.0f</title>"
        "<rect y='%.1f' width='%.1f' height='%.1f'/><path d='M%.1f %.1fH%.1f'/>"
        "<circle cx='%.1f' cy='%.1f' r='%.1f'/></g>",
        CellLabel(model_, table_.scope, cell, 400), synthetic_[cell], measured, reach,
        at + 0.1 * thickness, x(synthetic_[cell]), 0.8 * thickness, x(measured - reach), middle,
        x(measured + reach), x(measured), middle, std::min(2.2, thickness / 3));
  }

 private:
  const Model& model_;
  const Measurement& table_;
  std::span<const double> synthetic_;
  double top_ = 0;
  double scale_ = 0;
};

std::string Drawing(double width, double height, absl::string_view content) {
  return absl::StrFormat("<svg viewBox='0 0 %.0f %.0f' style='max-width:%.0fpx'>%s</svg>", width,
                         height, 1.2 * width, content);
}

// Every cell of an ordered column, upright.
std::string Histogram(const Model& model, const Measurement& table,
                      std::span<const double> synthetic) {
  constexpr double kHeight = 165, kLeft = 46;
  const Bars bars(model, table, synthetic, kHeight);
  const size_t cells = synthetic.size();
  const double thickness = (kWidth - kLeft) / static_cast<double>(cells);
  std::string svg = absl::StrFormat("<g transform='translate(%g %g) rotate(-90)'>", kLeft, kHeight);
  for (size_t cell = 0; cell < cells; ++cell) {
    svg += bars.Draw(cell, thickness * static_cast<double>(cell), thickness);
  }
  StrAppendFormat(&svg, "</g><text x='%g' y='10' class='end'>%.0f</text>", kLeft - 4, bars.top());
  StrAppendFormat(&svg, "<text x='%g' y='%g' class='end'>0</text>", kLeft - 4, kHeight);
  const auto label = [&](size_t cell, double x, absl::string_view anchor) {
    StrAppendFormat(&svg, "<text x='%g' y='%g' class='%s'>%s</text>", x, kHeight + 14, anchor,
                    CellLabel(model, table.scope, cell, 24));
  };
  label(0, kLeft, "start");
  label(cells / 2, (kLeft + kWidth) / 2, "middle");
  label(cells - 1, kWidth, "end");
  return Drawing(kWidth, kHeight + 18, svg);
}

// The largest cells, each with its label.
std::string LargestCells(const Model& model, const Measurement& table,
                         std::span<const double> synthetic) {
  constexpr double kLine = 15, kLeft = 205;
  std::vector<size_t> cells(synthetic.size());
  std::iota(cells.begin(), cells.end(), 0);
  std::ranges::stable_sort(cells, std::greater(), [&](size_t cell) { return table.counts[cell]; });
  cells.resize(std::min(cells.size(), kMostBars));
  const Bars bars(model, table, synthetic, kWidth - kLeft - 4);
  std::string svg = absl::StrFormat("<g transform='translate(%g)'>", kLeft);
  double y = 0;
  for (const size_t cell : cells) {
    svg += bars.Draw(cell, y, kLine);
    y += kLine;
    StrAppendFormat(&svg, "<text x='-5' y='%g' class='end'>%s</text>", y - 4,
                    CellLabel(model, table.scope, cell, 33));
  }
  StrAppendFormat(&svg, "<text y='%g'>0</text><text x='%g' y='%g' class='end'>%.0f</text></g>",
                  y + 12, kWidth - kLeft, y + 12, bars.top());
  return Drawing(kWidth, y + 16, svg);
}

}  // namespace

std::string TableFigure(const Model& model, const Measurement& table,
                        std::span<const double> synthetic) {
  std::vector<std::string> names;
  for (const Axis axis : table.scope) {
    names.push_back(EscapeMarkup(model.schema.fields[axis.column].name));
    if (axis.level < model.domain[axis.column].finest()) {
      StrAppend(&names.back(), " <small>in ", Groups(model.domain, axis), " groups</small>");
    }
  }
  size_t inside = 0;
  for (size_t cell = 0; cell < synthetic.size(); ++cell) {
    inside +=
        std::abs(synthetic[cell] - table.counts[cell]) <= kBarDeviations * table.noise ? 1 : 0;
  }
  const bool upright = table.scope.size() == 1 && model.codings[table.scope[0].column].ordered();
  return absl::StrFormat(
      "<figure><h3>%s</h3>%s<figcaption>%s%d of %d cells lie within their error bars of "
      "±%.0f.</figcaption></figure>\n",
      absl::StrJoin(names, " × "),
      upright ? Histogram(model, table, synthetic) : LargestCells(model, table, synthetic),
      upright || synthetic.size() <= kMostBars ? "" : "The largest cells are shown. ", inside,
      synthetic.size(), kBarDeviations * table.noise);
}

std::string RelationGrid(const Model& model) {
  constexpr int kSide = 18, kMargin = 140;
  const int columns = static_cast<int>(model.domain.size());
  const auto name = [&](int column) { return model.schema.fields[column].name; };
  const auto square = [&](int a, int b, absl::string_view kind) {
    return absl::StrFormat("<rect x='%d' y='%d' width='%d' height='%d' class='%s'/>",
                           kMargin + kSide * a, kMargin + kSide * b, kSide - 1, kSide - 1, kind);
  };
  std::string svg = absl::StrFormat("<rect x='%d' y='%d' width='%d' height='%d' class='assumed'/>",
                                    kMargin, kMargin, kSide * columns, kSide * columns);
  for (int column = 0; column < columns; ++column) {
    const std::string label = EscapeMarkup(Shortened(name(column), 22));
    const int at = kMargin + kSide * column + 13;
    StrAppendFormat(&svg, "<text x='%d' y='%d' class='end'>%s</text>", kMargin - 5, at, label);
    StrAppendFormat(&svg, "<text transform='translate(%d %d) rotate(-90)'>%s</text>", at,
                    kMargin - 5, label);
    svg += square(column, column, "same");
  }
  // The squares of pairs that were measured in full come last, and cover the others.
  for (const bool full : {false, true}) {
    for (const Measurement& table : model.measurements) {
      const auto finest = [&](Axis axis) {
        return axis.level == model.domain[axis.column].finest();
      };
      for (const Axis a : table.scope) {
        for (const Axis b : table.scope) {
          if (a == b || (finest(a) && finest(b)) != full) continue;
          StrAppend(&svg, "<g><title>", EscapeMarkup(name(b.column)), " × ",
                    EscapeMarkup(name(a.column)), "</title>",
                    square(a.column, b.column, full ? "full" : "coarse"), "</g>");
        }
      }
    }
  }
  return Drawing(kMargin + kSide * columns, kMargin + kSide * columns, svg);
}

}  // namespace privsq::synth
