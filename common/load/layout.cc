#include "common/load/layout.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "common/load/batch.h"
#include "common/load/header_check.h"
#include "common/load/text.h"
#include "common/model/printable.h"

namespace privsq {
namespace {

constexpr size_t kMostTitleRows = 50;

std::string Squeezed(absl::string_view name) {
  std::string text = Folded(name);
  std::erase_if(text, [](char c) { return absl::ascii_isspace(c) || absl::ascii_ispunct(c); });
  return text;
}

// The file's first lines as one delimiter would split them.
struct Guess {
  char delimiter = ',';
  Batch sample;
  bool quotes_fit = true;
  size_t top = 0;      // The header, or the first row.
  size_t width = 0;    // The commonest, from `top` on.
  size_t fitting = 0;  // Records of that width.
  size_t matches = 0;  // Expected names in the header.

  size_t Extent(size_t row) const {
    size_t extent = sample.width(row);
    while (extent > 0 && sample.cell(row, extent - 1).empty()) --extent;
    return extent;
  }
  auto Merit() const { return std::tuple(matches, matches > 0 || width > 1, -sample.line(top)); }
};

void MeasureWidth(Guess& guess, size_t from) {
  std::map<size_t, size_t> widths;
  for (size_t row = from; row < guess.sample.rows(); ++row) ++widths[guess.sample.width(row)];
  guess.fitting = 0;
  for (const auto& [width, count] : widths) {
    if (count >= guess.fitting) std::tie(guess.width, guess.fitting) = std::pair(width, count);
  }
}

void FindNamedHeader(Guess& guess, size_t tried, const std::vector<std::string>& names) {
  for (size_t row = 0; row < tried && guess.matches < names.size(); ++row) {
    absl::flat_hash_set<std::string> cells;
    for (size_t i = 0; i < guess.sample.width(row); ++i) {
      cells.insert(Squeezed(guess.sample.cell(row, i)));
      cells.insert(NameInHeader(guess.sample.cell(row, i)));
    }
    cells.erase("");
    const size_t matches = std::count_if(names.begin(), names.end(), [&](const std::string& name) {
      return cells.contains(name) || cells.contains(Squeezed(name));
    });
    if (matches > guess.matches) std::tie(guess.top, guess.matches) = std::pair(row, matches);
  }
}

// A title is narrower than the table, though a spreadsheet pads it with empty cells.
void FindTop(Guess& guess, size_t tried, bool header) {
  const Batch& sample = guess.sample;
  size_t used = 0;
  for (size_t row = 0; row < sample.rows(); ++row) {
    if (sample.width(row) == guess.width) used = std::max(used, guess.Extent(row));
  }
  for (size_t row = 0; row < tried; ++row) {
    if (header ? guess.Extent(row) >= used : sample.width(row) * 2 > guess.width) {
      guess.top = row;
      return;
    }
  }
}

Guess Try(absl::string_view text, int64_t first_line, char delimiter, const ReadOptions& options,
          const Expected& expected) {
  Guess guess{.delimiter = delimiter};
  guess.sample.text() = std::string(text);
  guess.sample.first_line = first_line;
  guess.quotes_fit = guess.sample.Split(delimiter);
  const size_t tried = std::min(guess.sample.rows(), options.skip ? 1 : kMostTitleRows);
  const bool header = options.header != false;
  if (header) FindNamedHeader(guess, tried, expected.names);
  if (guess.matches == 0) {
    MeasureWidth(guess, 0);
    FindTop(guess, tried, header && expected.names.empty());
    return guess;
  }
  // Rows may differ from their header by empty cells at the end, and in no other way.
  MeasureWidth(guess, guess.top + 1);
  if (guess.width < guess.Extent(guess.top)) {
    guess.width = guess.sample.width(guess.top);
    guess.fitting = 0;
  }
  return guess;
}

absl::StatusOr<Guess> BestGuess(absl::string_view text, int64_t first_line,
                                const ReadOptions& options, const Expected& expected) {
  std::vector<Guess> guesses;
  absl::Status refusal = BadInput("it is empty");
  for (const char delimiter : options.delimiter ? std::string(1, *options.delimiter) : ",;\t|") {
    Guess guess = Try(text, first_line, delimiter, options, expected);
    if (!guess.quotes_fit) refusal = guess.sample.QuoteError();
    if (guess.sample.rows() > 0) guesses.push_back(std::move(guess));
  }
  if (guesses.empty()) return refusal;
  const auto rank = [](const Guess& guess) {
    const bool tidy = guess.matches == 0 || guess.width <= guess.sample.width(guess.top);
    return std::tuple(guess.Merit(), tidy, guess.quotes_fit, guess.fitting);
  };
  std::stable_sort(guesses.begin(), guesses.end(),
                   [&rank](const Guess& a, const Guess& b) { return rank(a) > rank(b); });
  if (guesses.size() > 1 && guesses[0].width > 1 && rank(guesses[0]) == rank(guesses[1])) {
    return BadInput("its cells could be separated by ", Quoted({&guesses[0].delimiter, 1}),
                    " or by ", Quoted({&guesses[1].delimiter, 1}), "; say which with --delimiter");
  }
  return std::move(guesses[0]);
}

absl::Status CheckIsText(absl::string_view head) {
  if (absl::StartsWith(head, "\xff\xfe") || absl::StartsWith(head, "\xfe\xff")) {
    return BadInput("it is not UTF-8 but UTF-16; pass --encoding utf-16");
  }
  head = head.substr(0, 1024);
  if (std::count(head.begin(), head.end(), '\0') * 16 > head.size()) {
    return BadInput("it is not UTF-8 text; export it as CSV, or name its encoding with --encoding");
  }
  if (absl::StartsWith(head, "{\"") || absl::StartsWith(head, "[{") ||
      absl::StartsWith(head, "[\n") || absl::StartsWith(head, "{\n")) {
    return BadInput("it is JSON; export the table as CSV or Parquet");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Layout> FindLayout(absl::string_view head, const ReadOptions& given,
                                  const Expected& expected) {
  PRIVSQ_RETURN_IF_ERROR(CheckIsText(head));
  ReadOptions options = given;
  int64_t skip = options.skip.value_or(0);
  if (head.size() > 5 && absl::StartsWithIgnoreCase(head, "sep=") &&
      (head[5] == '\r' || head[5] == '\n')) {
    if (!options.delimiter && absl::StrContains(",;\t|", head[4])) options.delimiter = head[4];
    skip = std::max<int64_t>(skip, 1);
  }
  PRIVSQ_ASSIGN_OR_RETURN(const Guess guess, BestGuess(head.substr(SkipLines(head, skip)), skip + 1,
                                                       options, expected));
  const Batch& sample = guess.sample;
  Layout layout{.delimiter = guess.delimiter,
                .skipped_lines = sample.line(guess.top) - 1,
                .first_line = sample.line(guess.top),
                .width = guess.width};
  const bool unnamed = !expected.names.empty() && guess.matches == 0;
  if (options.header == false ||
      (unnamed && !options.header && guess.width == expected.headerless_width &&
       HasValues(sample, guess.top))) {
    if (!options.skip) PRIVSQ_RETURN_IF_ERROR(CheckFirstRow(sample, guess.top));
    return layout;
  }

  for (size_t i = 0; i < guess.Extent(guess.top); ++i) {
    layout.header.emplace_back(sample.cell(guess.top, i));
    if (!IsUtf8(layout.header.back())) return NotUtf8(layout.first_line);
  }
  if (guess.matches == 0 && !options.header) {
    PRIVSQ_RETURN_IF_ERROR(CheckHeader(sample, guess.top, /*need_proof=*/!unnamed));
  }
  PRIVSQ_RETURN_IF_ERROR(CheckBelowHeader(sample, guess.top));
  layout.width = std::max(layout.width, layout.header.size());
  layout.first_line =
      guess.top + 1 < sample.rows() ? sample.line(guess.top + 1) : skip + 1 + sample.lines();
  return layout;
}

absl::StatusOr<size_t> FindColumn(const std::vector<std::string>& header, absl::string_view name) {
  for (const auto spelling : {NameInHeader, Folded, Squeezed}) {
    const std::string wanted = spelling(name);
    const auto same = [&](const std::string& cell) { return spelling(cell) == wanted; };
    const auto found = std::find_if(header.begin(), header.end(), same);
    if (found == header.end() || wanted.empty()) continue;
    if (std::none_of(found + 1, header.end(), same)) return found - header.begin();
    return BadInput("its header names the column ", Quoted(name), " twice; rename one");
  }
  constexpr size_t kShown = 30;
  std::vector<std::string> names;
  for (const std::string& cell : header) {
    if (names.size() <= kShown) names.push_back(names.size() < kShown ? Quoted(cell) : "...");
  }
  return BadInput("it has no column ", Quoted(name), "; its header has ",
                  absl::StrJoin(names, ", "));
}

std::string NameInHeader(absl::string_view cell) { return Composed(Trim(Unguarded(cell))); }

size_t SkipLines(absl::string_view text, int64_t lines) {
  size_t start = 0;
  for (; lines > 0; --lines) {
    const size_t end = text.find_first_of("\r\n", start);
    if (end == absl::string_view::npos) return text.size();
    start = end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
  }
  return start;
}

}  // namespace privsq
