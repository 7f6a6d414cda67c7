// Instructions as a graph, in which equal ones are shared, and the tables that they point to.
#pragma once

#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "common/scan/instruction.h"

namespace privsq::scan {

template <typename H>
H AbslHashValue(H state, const Instruction& step) {
  const auto pair = [](uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; };
  return H::combine(std::move(state), pair(step.in[0], step.in[1]),
                    pair(step.in[2] ^ step.small << 8, static_cast<uint32_t>(step.code)),
                    step.large + reinterpret_cast<uintptr_t>(step.data));
}

class Circuit {
 public:
  static constexpr Wire kZeros = 0;
  static constexpr Wire kOnes = 1;
  static constexpr Wire kLive = 2;

  Circuit();

  // Operands come before their users.
  const std::vector<Instruction>& instructions() const { return instructions_; }

  Wire Add(const Instruction& instruction);
  Wire Add(Code code, Wire a, Wire b = kNoWire, Wire c = kNoWire) {
    return Add({.code = code, .in = {a, b, c}});
  }
  // Never shared. For accumulators, and for an instruction whose constant depends on the rows.
  Wire AddFresh(const Instruction& instruction);

  // These fold kZeros and kOnes. Chains that start alike share their start.
  Wire And(Wire a, Wire b);
  Wire AndNot(Wire a, Wire b);
  Wire Or(Wire a, Wire b);
  Wire Xor(Wire a, Wire b) { return Add(Code::kXor, a, b); }
  Wire Not(Wire a) { return AndNot(kOnes, a); }

  Wire Constant(double number);

  // Keeps `value` as long as the circuit lives.
  template <typename T>
  const T* Keep(T value) {
    auto kept = std::make_shared<const T>(std::move(value));
    kept_.push_back(kept);
    return kept.get();
  }
  template <typename T>
  const T* KeepTable(std::vector<T> table) {
    table_bytes_ += table.size() * sizeof(T);
    return Keep(std::move(table))->data();
  }

  // Whether to give up the forms that are quicker but far larger than what the request sent.
  bool crowded() const;

 private:
  std::vector<Instruction> instructions_;
  absl::flat_hash_map<Instruction, Wire> wires_;
  absl::flat_hash_map<uint64_t, Wire> constants_;
  std::vector<std::shared_ptr<const void>> kept_;
  size_t table_bytes_ = 0;
};

// A plane in which no bit is set.
const uint64_t* ZeroPlane();

}  // namespace privsq::scan
