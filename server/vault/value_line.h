// Lays an ordered domain out on the integers, so that one sampler serves numbers and strings.
//
// Each value owns a run of positions whose length is a power of two. The runs are in the values'
// order and tile the line, and they depend on the domain alone. A number owns 2^tie_bits positions.
// A string owns all the positions that start with its code: a 1 and eight bits for each byte, and
// then a 0 unless it has the greatest length. So short strings weigh far more than long ones, and a
// random position names a short string.
#pragma once

#include <gmpxx.h>

#include <cstdint>
#include <optional>
#include <string>

#include "common/table/dictionary.h"
#include "server/plan/ordered_domain.h"

namespace privsq {

// Rows are known by their keys. Those of open strings are places in the table's own dictionary,
// from
// 1. They depend on other rows, so they only ever stand in for the strings' order.
class ValueLine {
 public:
  // Where a position falls: on the value of `key`, or else between values, just before that one.
  struct Place {
    uint64_t key = 0;
    bool on_key = true;
  };

  // `texts` is for an open domain. Both must outlive this.
  explicit ValueLine(const OrderedDomain& domain, const Dictionary* texts = nullptr,
                     int tie_bits = 0);

  bool open() const { return domain_.open(); }
  int tie_bits() const { return tie_bits_; }
  int bits() const { return domain_.bits() + tie_bits_; }  // Of a position.
  const mpz_class& end() const { return end_; }
  // Of the domain's two ends, whether or not a row has them.
  uint64_t least_key() const { return least_key_; }
  uint64_t greatest_key() const { return greatest_key_; }

  // The value of `key` owns 2^WidthBits(key) positions from Start(key).
  mpz_class Start(uint64_t key) const;
  int WidthBits(uint64_t key) const;
  // How many leading bits the two values' starts share.
  int CommonBits(uint64_t a, uint64_t b) const;

  // The least e with 2^e positions from a's start, or with `past_a` from its end, up to b's start.
  // Empty if there are none. `a` is less than `b`.
  std::optional<int64_t> GapExponent(uint64_t a, bool past_a, uint64_t b) const;

  Place Locate(const mpz_class& position) const;
  Value ValueOfKey(uint64_t key) const;
  // A string is always UTF-8: any other gives way to one with the same place among such strings.
  Value ValueAt(const mpz_class& position) const;

 private:
  absl::string_view Text(uint64_t key) const;
  std::string TextAt(const mpz_class& position) const;

  const OrderedDomain& domain_;
  const Dictionary* texts_;
  int tie_bits_;
  mpz_class end_;
  uint64_t least_key_ = 0;
  uint64_t greatest_key_ = 0;
  std::string greatest_text_;
};

}  // namespace privsq
