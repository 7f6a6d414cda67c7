#include "server/draft/draft.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/container/flat_hash_set.h"
#include "common/load/text.h"

namespace privsq {
namespace {

constexpr int64_t kLeastLossOfGap = 100;
constexpr double kWideRange = 64;  // Integers within a narrower one can be grouped as they are.
constexpr size_t kMostCodes = 64;

// What the first round released about a column.
struct Votes {
  NoisyCounts noisy;

  template <typename... Looks>
  double Of(Looks... looks) const {
    return (noisy.counts[static_cast<size_t>(looks)] + ...);
  }
  double numbers() const { return Of(Look::kFlag, Look::kWhole, Look::kFraction); }
  double all() const { return std::accumulate(noisy.counts.begin(), noisy.counts.end(), 0.0); }
};

// Markers are neutral. A column with no clear winner is a string, which loses no value.
Type ChooseType(const Votes& votes) {
  const NoiseLevels& noise = votes.noisy.noise;
  const double numbers = votes.numbers();
  const double dates = votes.Of(Look::kDate);
  const double truths = votes.Of(Look::kTruth);
  // Without this, the noise of five empty counts would outvote a small column.
  const auto clear = [&](Look look) { return votes.Of(look) > noise.seldom ? votes.Of(look) : 0; };
  const double text = clear(Look::kWord) + clear(Look::kCode);
  if (dates > std::max({noise.rarely, numbers, text + clear(Look::kTruth)})) return Type::kDate;
  if (truths > std::max(noise.rarely, numbers) &&
      text + clear(Look::kFlag) + clear(Look::kWhole) + clear(Look::kFraction) < 0.01 * truths) {
    return Type::kBoolean;
  }
  const double fractions = votes.Of(Look::kFraction);
  if (std::max({votes.Of(Look::kFlag), votes.Of(Look::kWhole), fractions,
                numbers / std::sqrt(3)}) <= noise.rarely ||
      numbers < text + clear(Look::kTruth) ||
      votes.Of(Look::kCode) > std::max(noise.rarely, 0.05 * numbers)) {
    return Type::kString;
  }
  return fractions > noise.rarely ? Type::kNumber : Type::kInteger;
}

absl::Status DraftBounds(const ColumnTally& tally, const Votes& votes, int64_t loss,
                         DraftNoise& noise, Field& field) {
  const std::vector<Bin> bins = BinsOf(field.type);
  const std::array<int64_t, kBins> all = tally.Bins(field.type);
  std::vector<int64_t> counts;
  counts.reserve(bins.size());
  for (const Bin& bin : bins) counts.push_back(all[bin.index]);
  PRIVSQ_ASSIGN_OR_RETURN(NoisyCounts noisy, noise.Counts(counts, loss));

  double total = field.type == Type::kDate ? votes.Of(Look::kDate) : votes.numbers();
  // The bounds of an amount that is mostly 0 or 1 must cover its other values, or be left out.
  const double others = std::max(votes.Of(Look::kWhole), votes.Of(Look::kFraction));
  if (field.type != Type::kDate && others > votes.noisy.noise.rarely) {
    total = others;
    const size_t zero = bins.size() / 2;
    noisy.counts[zero] = 0;
    if (field.type == Type::kInteger) noisy.counts[zero + 1] = 0;
  }
  if (total < votes.noisy.noise.often) return absl::OkStatus();
  const auto bounds = ChooseBounds(bins, noisy.counts, total, noisy.noise);
  if (!bounds) return absl::OkStatus();
  if (IsMissing(field.minimum)) {
    field.minimum =
        IsMissing(field.maximum) ? bounds->first : std::min(bounds->first, field.maximum);
  }
  if (IsMissing(field.maximum)) field.maximum = std::max(bounds->second, field.minimum);
  return absl::OkStatus();
}

absl::Status DraftCategories(const ColumnTally& tally, const Votes& votes, Cost cost,
                             DraftNoise& noise, Field& field) {
  // Public, and small beside the threshold.
  const double floor = std::clamp(std::floor(votes.noisy.noise.often / 6), 1.0, 16.0);
  PRIVSQ_ASSIGN_OR_RETURN(const NoisyValues common,
                          noise.Common(tally.Texts(static_cast<int64_t>(floor)), cost));
  // A list would make most values of a name or an id missing.
  const double covered = std::accumulate(common.counts.begin(), common.counts.end(),
                                         floor * static_cast<double>(common.counts.size()));
  if (3 * covered < 2 * votes.all()) return absl::OkStatus();

  // Spellings that differ in case are one category, but for single letters, as codes may be.
  absl::flat_hash_set<std::string> spellings;
  std::vector<Value> levels;
  for (const Value& value : common.values) {
    const std::string text = ToString(value);
    if (spellings.insert(text.size() == 1 ? text : Folded(text)).second) levels.push_back(value);
  }
  const auto is_pair = [&](const char* no, const char* yes) {
    return levels.size() == 2 && spellings.contains(no) && spellings.contains(yes);
  };
  const auto is_marker = [](const Value& level) { return IsMarker(ToString(level)); };
  if (is_pair("f", "t") || is_pair("F", "T") || is_pair("n", "y") || is_pair("N", "Y")) {
    field.type = Type::kBoolean;
  } else if (levels.size() > 1 && !std::all_of(levels.begin(), levels.end(), is_marker)) {
    std::sort(levels.begin(), levels.end());
    field.levels = std::move(levels);
  }
  return absl::OkStatus();
}

// Lists integers such as 10, 20 and 99, or a few years, if they are all but the whole column.
absl::Status DraftCodes(const ColumnTally& tally, Cost cost, DraftNoise& noise, Field& field) {
  const ValueCounts codes = tally.Codes();
  const int64_t rest_loss = cost.loss / 3;
  PRIVSQ_ASSIGN_OR_RETURN(NoisyValues common, noise.Common(codes, cost - Cost{rest_loss}));
  if (common.values.size() < 2 || common.values.size() > kMostCodes) return absl::OkStatus();

  std::sort(common.values.begin(), common.values.end());
  const auto looks = tally.Votes();
  int64_t rest = looks[static_cast<size_t>(Look::kFlag)] + looks[static_cast<size_t>(Look::kWhole)];
  for (const auto& [code, count] : codes) {
    if (std::binary_search(common.values.begin(), common.values.end(), code)) rest -= count;
  }
  PRIVSQ_ASSIGN_OR_RETURN(const NoisyCounts others, noise.Counts({&rest, 1}, rest_loss));
  // An amount that is mostly zero keeps its range, since its rare values carry its sum.
  const double covered = std::accumulate(common.counts.begin(), common.counts.end(), 0.0);
  if (others.counts[0] > std::max(others.noise.seldom, 0.001 * covered) ||
      common.counts[0] > 0.9 * covered) {
    return absl::OkStatus();
  }
  field.levels = std::move(common.values);
  field.minimum = field.maximum = Missing{};
  return absl::OkStatus();
}

// One of `parts` equal parts, rounded down.
Cost Part(Cost cost, int64_t parts) {
  return parts == 0 ? Cost{} : Cost{cost.loss / parts, cost.delta / parts};
}

}  // namespace

bool NeedsDraft(const Gap& gap) {
  return !gap.typed || (gap.field.ordered() && !gap.field.bounded());
}

absl::StatusOr<Cost> DraftCost(std::span<const Gap> gaps, const Guarantee& guarantee,
                               double share) {
  PRIVSQ_RETURN_IF_ERROR(guarantee.Validate());
  if (!(share > 0 && share < 1)) return BadInput("--draft-share must be between 0 and 1");
  Cost cost = guarantee.Cap().Share(share);
  if (std::all_of(gaps.begin(), gaps.end(), [](const Gap& gap) { return gap.typed; }))
    cost.delta = 0;
  if (cost.loss < kLeastLossOfGap * static_cast<int64_t>(gaps.size())) {
    return BadInput("the budget is too small to draft a schema; declare one with --schema");
  }
  return cost;
}

absl::StatusOr<std::vector<Field>> Draft(std::span<const Gap> gaps,
                                         std::span<const ColumnTally> tallies, Cost cost,
                                         DraftNoise& noise) {
  const auto size = static_cast<int64_t>(gaps.size());
  const int64_t votes_loss = cost.loss / 10 * 3;
  std::vector<Field> fields;
  std::vector<Votes> votes(size);
  for (int64_t i = 0; i < size; ++i) {
    PRIVSQ_ASSIGN_OR_RETURN(votes[i].noisy, noise.Counts(tallies[i].Votes(), votes_loss / size));
    fields.push_back(gaps[i].field);
    if (!gaps[i].typed) fields[i].type = ChooseType(votes[i]);
  }

  const auto columns_where = [size](auto test) {
    std::vector<int64_t> columns(size);
    std::iota(columns.begin(), columns.end(), 0);
    std::erase_if(columns, [&test](int64_t i) { return !test(i); });
    return columns;
  };
  const auto could_be_codes = [&](int64_t i) {
    return cost.delta > 0 && !gaps[i].typed && fields[i].type == Type::kInteger;
  };
  const auto ordered =
      columns_where([&](int64_t i) { return fields[i].ordered() && !fields[i].bounded(); });
  const auto strings = columns_where([&](int64_t i) { return cost.delta > 0 && fields[i].open(); });
  const Cost for_codes =
      columns_where(could_be_codes).empty() ? Cost{} : Cost{cost.loss / 8, cost.delta / 4};
  const Cost left = cost - Cost{votes_loss} - for_codes;
  const int64_t loss = Part(left, std::ssize(ordered) + std::ssize(strings)).loss;
  for (const int64_t i : ordered) {
    PRIVSQ_RETURN_IF_ERROR(DraftBounds(tallies[i], votes[i], loss, noise, fields[i]));
  }
  for (const int64_t i : strings) {
    const Cost each = {loss, Part(left, std::ssize(strings)).delta};
    PRIVSQ_RETURN_IF_ERROR(DraftCategories(tallies[i], votes[i], each, noise, fields[i]));
  }

  const auto wide = columns_where([&](int64_t i) {
    return could_be_codes(i) && fields[i].bounded() &&
           *AsNumber(fields[i].maximum) - *AsNumber(fields[i].minimum) > kWideRange;
  });
  for (const int64_t i : wide) {
    PRIVSQ_RETURN_IF_ERROR(
        DraftCodes(tallies[i], Part(for_codes, std::ssize(wide)), noise, fields[i]));
  }
  return fields;
}

}  // namespace privsq
