#include "server/curator/summaries.h"

#include "absl/strings/str_join.h"
#include "common/model/printable.h"

namespace privsq {
namespace {

constexpr size_t kLength = 240;

std::string OneLine(absl::string_view text) {
  if (text.size() <= kLength) return Printable(text);
  size_t end = kLength;
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;  // Inside a character.
  return Printable(text.substr(0, end)) + "...";
}

// " WHERE ... GROUP BY ...", as a statistic would show them.
std::string Clauses(const Expr& filter, const std::vector<Key>& keys = {}) {
  static const size_t kStem = ToString(Count()).size();
  return ToString(Statistic{.filter = filter, .keys = keys}, kLength).substr(kStem);
}

}  // namespace

std::string Summary(const QueryRequest& request) {
  const size_t count = request.statistics.size();
  std::string text = count > 2 ? absl::StrCat(count, " statistics: ") : "";
  for (size_t i = 0; i < count && text.size() <= kLength; ++i)
    absl::StrAppend(&text, i > 0 ? "; " : "", ToString(request.statistics[i], kLength));
  return OneLine(text);
}

std::string Summary(const SelectRequest& request) {
  if (request.values)
    return OneLine(absl::StrCat("the best value of ", request.values->column, " by ",
                                ToString(request.values->statistic, kLength)));
  if (request.candidates.empty()) return "";
  return OneLine(absl::StrCat("the best ", request.picks, " by ", request.candidates.size(),
                              " scores, such as ",
                              ToString(request.candidates.front().statistic, kLength)));
}

std::string Summary(const QuantileRequest& request) {
  const size_t count = request.ranks.size();
  const std::string what = count == 0  ? "an interior point"
                           : count > 5 ? absl::StrCat(count, " quantiles")
                                       : "the quantile at " + absl::StrJoin(request.ranks, ", ");
  return OneLine(absl::StrCat(what, " of ", ToString(request.value, kLength),
                              Clauses(request.filter, request.keys)));
}

std::string Summary(const FrequentRequest& request) {
  const bool winner = request.mode == FrequentRequest::Mode::kWinner;
  return OneLine(absl::StrCat(winner ? "the commonest value of " : "the common values of ",
                              request.column, Clauses(request.filter)));
}

std::string Summary(const OpenJobRequest& request) { return OneLine(request.title); }

}  // namespace privsq
