#include "client/private_learn/interior_point.h"

#include <algorithm>
#include <random>

#include "common/model/limits.h"

namespace privsq {

absl::StatusOr<int32_t> InteriorPointByLearning(std::span<const int32_t> values,
                                                const ThresholdLearner& learn, uint64_t seed) {
  constexpr int kLowBits = 32;
  std::mt19937_64 word(seed);
  std::vector<Cells> columns(2);
  for (const int32_t value : values) {
    columns[0].ranks.push_back((int64_t{value} << kLowBits) + static_cast<uint32_t>(word()));
    columns[1].ranks.push_back(columns[1].ranks.size() < values.size() / 2);
  }
  std::sort(columns[0].ranks.begin(), columns[0].ranks.end());
  const Schema schema{.fields = {{.name = "x", .type = Type::kInteger, .required = true},
                                 {.name = "y", .type = Type::kBoolean, .required = true}}};
  PRIVSQ_ASSIGN_OR_RETURN(const Table table, Table::FromColumns(schema, columns));
  PRIVSQ_ASSIGN_OR_RETURN(const int64_t threshold, learn(table));
  return static_cast<int32_t>(threshold >> kLowBits);
}

absl::StatusOr<int32_t> InteriorPointByLongerStrings(std::span<const int32_t> values, int32_t last,
                                                     const StringSolver& solve, uint64_t seed) {
  const auto outside = [&](int32_t value) { return value < 0 || value > last; };
  if (last < 1 || last > limits::kTextBytes || std::ranges::any_of(values, outside)) {
    return BadInput("the values must be from 0 to a last one, which is from 1 to ",
                    limits::kTextBytes);
  }
  std::mt19937_64 word(seed);
  std::uniform_int_distribution<int> letter('!', '~');
  const auto finish = [&](std::string start) {
    while (start.size() < last) start += static_cast<char>(letter(word));
    return start;
  };
  std::vector<std::string> strings = {finish("")};
  for (const int32_t value : values) strings.push_back(finish(strings[0].substr(0, value)));
  PRIVSQ_ASSIGN_OR_RETURN(const std::string point, solve(strings));
  return static_cast<int32_t>(std::ranges::mismatch(point, strings[0]).in1 - point.begin());
}

}  // namespace privsq
