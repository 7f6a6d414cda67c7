// The vector instructions that a scan runs. Each works on a whole tile of rows, and runs the same
// machine instructions whatever the rows hold.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "common/table/column.h"

namespace privsq::scan {

// Below, a, b and c are the operands. Codes are grouped by the Kind of their result.
enum class Code : uint8_t {
  // Values that are read where they lie.
  kFixedBits,  // `data`, a plane.
  kLive,       // The rows that count.
  kPlane,      // Plane `small` of the Column `data`.
  kConstant,   // `data`, kConstantLanes equal doubles.

  // A bit for each row, in the order of a plane.
  kAnd,
  kAndNot,  // a and not b
  kOr,
  kXor,
  kAtLeast,  // The code in the Column `data` is at least `large`, which is 0 below bit `small`.
  kNumberLess,
  kNumberEqual,
  kRankLess,
  kRankEqual,
  kNonZero,  // Of the index a.

  // An index, a 32-bit integer, for each row.
  kCodes,         // The first `small` planes of the Column `data`, but at most `large`.
  kMappedCodes,   // The first `small` planes of a column, through the ByteMap `data`.
  kZeroOrOne,     // Of the bits a.
  kMap,           // data[a]
  kCombine,       // a * `small` + b
  kLevel,         // The number a less the double in `large`, clamped to 0..`small`.
  kSearchNarrow,  // The group of the index a in the SearchTree `data`.
  kSearchWide,    // Likewise for the unsigned 64-bit integer a.
  kReplace,       // `small` where the index b is not 0, else a.

  // A 64-bit integer for each row.
  kRanks,         // The code in the Column `data`, plus `large`.
  kFingerprints,  // Of the Column `data`.
  kCodeOfNumber,  // RankOfNumber(a) + 2^63, or 0 for NaN.
  kMask,          // All ones where the bits a are set, else 0.
  kSteps,         // The number a on the Grid `data`, under the mask b.

  // A double for each row.
  kNumberOfIndex,    // a plus the double in `large`.
  kNumberOfInteger,  // The 64-bit integer a.
  kNumberOfRank,     // NumberOfRank(a)
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kMin,
  kMax,
  kAbs,
  kFloor,
  kTruncate,
  kSigmoid,
  kIf,          // b under the mask a, else c.
  kDatePart,    // DatePart(`small`) of a.
  kHash,        // Of the 64-bit integer a, with the five integers in `data`.
  kLookup,      // data[a]
  kAddLookup,   // data[a] + b
  kAddProduct,  // a * b + c, rounded twice.

  // No result: these add to Frame::counts or Frame::sums, from position `small` on.
  kCountAnd,      // The rows where a and b are set.
  kCountAnd3,     // Where a, b and c are.
  kCountXorAnd,   // Where a or b but not both is, and c is.
  kSum,           // As kSteps.
  kSumOfProduct,  // As kSteps, of a * b under the mask c.
  kCountByIndex,  // The index b to cell a of a histogram, whose Copies are `data`.
  kSumByIndex,    // Likewise for the steps b.
};

enum class Kind : uint8_t { kBorrowed, kBits, kIndex, kWide, kNone };

constexpr Kind KindOf(Code code) {
  if (code < Code::kAnd) return Kind::kBorrowed;
  if (code < Code::kCodes) return Kind::kBits;
  if (code < Code::kRanks) return Kind::kIndex;
  return code < Code::kCountAnd ? Kind::kWide : Kind::kNone;
}

// Names an instruction's result: by its place in a Circuit, or by its Register in a Routine.
using Wire = int32_t;
inline constexpr Wire kNoWire = -1;

struct Instruction {
  Code code = Code::kFixedBits;
  std::array<Wire, 3> in = {kNoWire, kNoWire, kNoWire};
  Wire out = kNoWire;  // Set in a Routine.
  int32_t small = 0;
  uint64_t large = 0;
  const void* data = nullptr;

  friend bool operator==(const Instruction&, const Instruction&) = default;
};

// A search starts at node 1, and goes from node i to 2i + 1 if the value is less than nodes[i],
// else to 2i. After `depth` steps it has left `nodes`, and the rest of its index picks from
// `groups`.
struct SearchTree {
  int depth = 0;
  const uint64_t* nodes = nullptr;
  const int32_t* groups = nullptr;
};

struct ByteMap {
  const Column* column = nullptr;
  std::array<uint8_t, 256> bytes{};
};

// Neighbouring rows add to different copies of a small histogram, so that a run of rows in one cell
// need not wait for each other. Row r uses the copy that starts at element r % 8.
using Copies = std::array<int32_t, 8>;

inline constexpr size_t kConstantLanes = 8;

struct Register {
  void* data = nullptr;
  // A double for row r is at r & `rows_mask`. That is 0 for a constant.
  size_t rows_mask = ~size_t{0};
};

// What instructions work on.
struct Frame {
  Register* registers = nullptr;
  int64_t first_row = 0;  // Starts a chunk.
  int64_t next_row = 0;   // Where the next tile starts, so that it can be fetched early.
  size_t rows = 0;        // Whole chunks, all in one block.
  const uint64_t* live = nullptr;
  uint32_t* counts = nullptr;
  int64_t* sums = nullptr;
};

// Uses the widest vectors that the processor has. Every choice gives the same bits.
void Execute(const Instruction* instructions, size_t count, const Frame& frame);

}  // namespace privsq::scan
