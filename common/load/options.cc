#include "common/load/options.h"

#include <array>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"

namespace privsq {
namespace {

using Word = absl::string_view;

template <typename T>
absl::Status SetChoice(Word word, const std::vector<std::pair<Word, T>>& choices, Word refusal,
                       std::optional<T>& target) {
  for (const auto& [name, choice] : choices) {
    if (!absl::EqualsIgnoreCase(word, name)) continue;
    target = choice;
    return absl::OkStatus();
  }
  return BadInput(refusal);
}

template <typename T>
absl::Status SetNumber(Word word, Word flag, T least, T most, std::optional<T>& target) {
  T number = 0;
  if (!absl::SimpleAtoi(word, &number) || number < least || number > most) {
    return BadInput(flag, " takes a whole number from ", least, " to ", most);
  }
  target = number;
  return absl::OkStatus();
}

template <bool kHeader>
absl::Status SetHeader(Word, ReadOptions& options) {
  options.header = kHeader;
  return absl::OkStatus();
}

absl::Status SetSkip(Word word, ReadOptions& options) {
  return SetNumber<int64_t>(word, "--skip", 0, 1000, options.skip);
}

absl::Status SetDelimiter(Word word, ReadOptions& options) {
  if (word.size() == 1 && absl::ascii_isascii(word[0]) && !absl::StrContains("\"\r\n", word[0])) {
    options.delimiter = word[0];
    return absl::OkStatus();
  }
  return SetChoice(
      word, {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"\\t", '\t'}, {"pipe", '|'}},
      "--delimiter takes comma, semicolon, tab, pipe or one character", options.delimiter);
}

absl::Status SetEncoding(Word word, ReadOptions& options) {
  options.encoding = std::string(word);
  return word.empty() ? BadInput("--encoding takes a name") : absl::OkStatus();
}

absl::Status SetDecimal(Word word, ReadOptions& options) {
  using enum DecimalMark;
  return SetChoice(word, {{"point", kPoint}, {".", kPoint}, {"comma", kComma}, {",", kComma}},
                   "--decimal takes point or comma", options.decimal);
}

absl::Status SetDateOrder(Word word, ReadOptions& options) {
  using enum DateOrder;
  return SetChoice(word, {{"dmy", kDayFirst}, {"mdy", kMonthFirst}, {"ymd", kYearFirst}},
                   "--date-order takes dmy, mdy or ymd", options.date_order);
}

absl::Status SetFirstYear(Word word, ReadOptions& options) {
  return SetNumber(word, "--first-year", 1, 9900, options.first_year);
}

constexpr auto kFlags = std::to_array<ReadFlag>({
    {"no-header", "The first line is a row", "", SetHeader<false>},
    {"header", "The first line names the columns, even if it looks like a row", "",
     SetHeader<true>},
    {"skip", "Lines above the table, if they are not recognised", "N", SetSkip},
    {"delimiter", "What separates cells: comma, semicolon, tab, pipe or one character", "NAME",
     SetDelimiter},
    {"encoding", "The text's encoding, such as windows-1252 or utf-16 (default: utf-8)", "NAME",
     SetEncoding},
    {"decimal", "The decimal mark, point or comma, which settles 1,234 and 1.234", "MARK",
     SetDecimal},
    {"date-order", "dmy, mdy or ymd, which settles 03/04/2020", "ORDER", SetDateOrder},
    {"first-year", "Two-digit years lie in the 100 years that start with this one", "YEAR",
     SetFirstYear},
});

}  // namespace

std::span<const ReadFlag> ReadFlags() { return kFlags; }

}  // namespace privsq
