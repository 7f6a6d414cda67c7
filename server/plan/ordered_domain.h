// All the values that a column or an expression may take, in rising order. Public.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "common/model/program.h"

namespace privsq {

// Open strings are in byte order. Every other value has a *key*: its place in the order, from 0.
class OrderedDomain {
 public:
  // In a string's code, each byte takes a 1 and then its own eight bits.
  static constexpr int kBitsPerByte = 9;

  // The one value 0.
  OrderedDomain() = default;
  static OrderedDomain OfField(const Field& field);
  static OrderedDomain OfTerm(const Program& program, const Term& term);
  // The integers from 0 to `last`.
  static OrderedDomain UpTo(int64_t last);

  bool open() const { return field_.open(); }
  bool listed() const { return field_.listed(); }
  int32_t max_length() const;
  uint64_t last_key() const { return last_key_; }

  // How many bits the longest key or code has.
  int bits() const;
  // The natural log of how many times the whole domain outweighs its lightest value.
  double LogSize() const;

  // From a rank as Field defines it. Ranks outside the domain take its nearer end.
  uint64_t KeyOfRank(int64_t rank) const {
    const uint64_t offset =
        static_cast<uint64_t>(std::clamp(rank, lowest_, highest_)) - static_cast<uint64_t>(lowest_);
    return key_of_level_.empty() ? offset : key_of_level_[offset];
  }
  // From what a Term's number node yields, which may be anything.
  uint64_t KeyOfNumber(double number) const;
  Value ValueOfKey(uint64_t key) const;

 private:
  Field field_{.type = Type::kInteger};  // With its levels sorted.
  int64_t lowest_ = 0;
  int64_t highest_ = 0;
  uint64_t last_key_ = 0;
  std::vector<uint32_t> key_of_level_;
};

// The rows that a call reads one value from.
struct ValueSource {
  // Refuses what Program refuses.
  static absl::StatusOr<ValueSource> Create(Program& program, const Expr& value, NodeId filter);

  Term term;
  NodeId filter = kTrueNode;  // Also false where the value is missing.
  OrderedDomain domain;
};

}  // namespace privsq
