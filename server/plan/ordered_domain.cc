#include "server/plan/ordered_domain.h"

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "common/model/limits.h"

namespace privsq {
namespace {

// The rank of the value of `type` that is nearest to `number`. NaN counts as 0.
int64_t NearestRank(Type type, double number) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  if (std::isnan(number)) return 0;
  if (type == Type::kNumber) return RankOfNumber(std::clamp(number, -kLargest, kLargest));
  if (number >= 0x1p63) return std::numeric_limits<int64_t>::max();
  return std::llrint(std::max(number, -0x1p63));
}

}  // namespace

OrderedDomain OrderedDomain::OfField(const Field& field) {
  OrderedDomain domain;
  domain.field_ = field;
  if (field.open()) return domain;
  domain.lowest_ = field.lowest_rank();
  domain.highest_ = field.highest_rank();
  domain.last_key_ = static_cast<uint64_t>(domain.highest_) - static_cast<uint64_t>(domain.lowest_);

  std::vector<uint32_t> order(field.levels.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](uint32_t a, uint32_t b) { return field.levels[a] < field.levels[b]; });
  domain.key_of_level_.resize(order.size());
  for (uint32_t key = 0; key < order.size(); ++key) {
    domain.key_of_level_[order[key]] = key;
    domain.field_.levels[key] = field.levels[order[key]];
  }
  return domain;
}

OrderedDomain OrderedDomain::OfTerm(const Program& program, const Term& term) {
  if (term.column >= 0) return OfField(program.schema().fields[term.column]);
  if (term.type == Type::kString) {
    // An expression that is always missing has no levels, and must not pass for an open column.
    return term.levels.empty() ? OrderedDomain() : OfField({.levels = term.levels});
  }
  const Node& node = program.node(term.number);
  Field field{.type = term.type == Type::kInteger && !node.whole ? Type::kNumber : term.type};
  const auto bound = [&](double number) {
    const int64_t rank = NearestRank(field.type, number);
    return field.ValueOfRank(std::clamp(rank, field.lowest_rank(), field.highest_rank()));
  };
  if (field.type != Type::kBoolean) {
    const Value minimum = bound(node.low);
    field.maximum = bound(std::max(node.low, node.high));
    field.minimum = minimum;
  }
  return OfField(field);
}

OrderedDomain OrderedDomain::UpTo(int64_t last) {
  return OfField({.type = Type::kInteger, .minimum = int64_t{0}, .maximum = last});
}

int32_t OrderedDomain::max_length() const { return field_.max_length.value_or(limits::kTextBytes); }

int OrderedDomain::bits() const {
  return open() ? kBitsPerByte * max_length() : static_cast<int>(std::bit_width(last_key_));
}

double OrderedDomain::LogSize() const {
  return open() ? bits() * std::numbers::ln2 : std::log1p(static_cast<double>(last_key_));
}

uint64_t OrderedDomain::KeyOfNumber(double number) const {
  return KeyOfRank(NearestRank(field_.type, number));
}

Value OrderedDomain::ValueOfKey(uint64_t key) const {
  return field_.ValueOfRank(static_cast<int64_t>(static_cast<uint64_t>(lowest_) + key));
}

absl::StatusOr<ValueSource> ValueSource::Create(Program& program, const Expr& value,
                                                NodeId filter) {
  PRIVSQ_ASSIGN_OR_RETURN(Term term, program.AddTerm(value));
  const NodeId present = program.And({filter, program.Not(term.missing)});
  OrderedDomain domain = OrderedDomain::OfTerm(program, term);
  return ValueSource{std::move(term), present, std::move(domain)};
}

}  // namespace privsq
