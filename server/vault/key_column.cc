#include "server/vault/key_column.h"

#include "common/scan/scan.h"
#include "hwy/contrib/sort/vqsort.h"

namespace privsq {
namespace {

// Totals for this many keys stay in the cache.
constexpr uint64_t kSmallDomain = 1 << 16;

void AddTo(std::vector<KeyTotal>& totals, uint64_t key, int64_t amount) {
  if (totals.empty() || totals.back().key != key) totals.push_back({key, 0});
  totals.back().total += amount;
}

}  // namespace

void SortKeys(std::span<uint64_t> keys) {
  thread_local const hwy::Sorter sorter;
  sorter(keys.data(), keys.size(), hwy::SortAscending());
}

std::vector<KeyTotal> CountRuns(std::span<const uint64_t> sorted) {
  std::vector<KeyTotal> runs;
  runs.reserve(sorted.size());
  for (const uint64_t key : sorted) AddTo(runs, key, 1);
  return runs;
}

KeyColumn::KeyColumn(const Table& table, const Program& program, const ValueSource& source,
                     int tie_bits)
    : table_(table),
      source_(source),
      line_(source.domain, source.domain.open() ? &table.dictionary(source.term.column) : nullptr,
            tie_bits),
      passes_(EvaluateCondition(table, program, source.filter)) {
  if (source.term.column < 0) numbers_ = EvaluateNumber(table, program, source.term.number);
}

void KeyColumn::Read(int64_t first_row, std::span<uint64_t> keys) const {
  const OrderedDomain& domain = source_.domain;
  if (source_.term.column < 0) {
    for (size_t i = 0; i < keys.size(); ++i) keys[i] = domain.KeyOfNumber(numbers_[first_row + i]);
    return;
  }
  // An ordered column's codes are its keys already.
  table_.ReadCodes(source_.term.column, first_row, keys);
  if (domain.open()) {
    for (uint64_t& key : keys) ++key;
  } else if (domain.listed()) {
    for (uint64_t& key : keys) key = domain.KeyOfRank(static_cast<int64_t>(key));
  }
}

bool KeyColumn::dense() const {
  return line_.open() || line_.greatest_key() < std::min<uint64_t>(kSmallDomain, rows());
}

template <typename Amount>
std::vector<KeyTotal> KeyColumn::DenseTotals(Amount amount) const {
  std::vector<int64_t> sums(line_.greatest_key() + 1);
  std::vector<uint8_t> occurs(sums.size());
  ForEach([&](int64_t row, uint64_t key) {
    sums[key] += amount(row);
    occurs[key] = 1;
  });
  std::vector<KeyTotal> totals;
  totals.reserve(sums.size());
  for (uint64_t key = 0; key < sums.size(); ++key) {
    if (occurs[key] != 0) totals.push_back({key, sums[key]});
  }
  return totals;
}

std::vector<KeyTotal> KeyColumn::Counts() const {
  if (dense()) return DenseTotals([](int64_t) { return 1; });
  std::vector<uint64_t> keys;
  keys.reserve(rows());
  ForEach([&](int64_t, uint64_t key) { keys.push_back(key); });
  SortKeys(keys);
  return CountRuns(keys);
}

std::vector<KeyTotal> KeyColumn::Totals(std::span<const int32_t> amounts) const {
  if (dense()) return DenseTotals([&](int64_t row) { return amounts[row]; });
  std::vector<hwy::uint128_t> pairs;
  pairs.reserve(rows());
  ForEach([&](int64_t row, uint64_t key) {
    pairs.push_back({.lo = static_cast<uint32_t>(amounts[row]), .hi = key});
  });
  hwy::Sorter()(pairs.data(), pairs.size(), hwy::SortAscending());
  std::vector<KeyTotal> totals;
  totals.reserve(pairs.size());
  for (const hwy::uint128_t& pair : pairs) AddTo(totals, pair.hi, static_cast<int32_t>(pair.lo));
  return totals;
}

double KeyColumn::Nanoseconds(double sorting_a_row) const {
  const auto rows = static_cast<double>(table_.capacity());
  if (line_.open()) return 45 * rows;
  // A small domain is sorted only while the table has fewer rows than that.
  return line_.greatest_key() < kSmallDomain ? 6 * rows + sorting_a_row * most_keys()
                                             : sorting_a_row * rows;
}

double KeyColumn::ReadingNanoseconds() const {
  return (source_.term.column < 0 ? 25 : 3) * static_cast<double>(capacity());
}

double KeyColumn::CountingNanoseconds() const { return Nanoseconds(45); }
double KeyColumn::TotallingNanoseconds() const { return Nanoseconds(80); }

double KeyColumn::most_keys() const {
  const auto rows = static_cast<double>(table_.capacity());
  return line_.open() ? rows : std::min(rows, static_cast<double>(line_.greatest_key()) + 1);
}

}  // namespace privsq
