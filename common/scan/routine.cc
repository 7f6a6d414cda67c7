#include "common/scan/routine.h"

#include <algorithm>
#include <array>
#include <optional>

#include "common/model/parallel.h"
#include "common/scan/flush_denormals.h"
#include "common/table/storage.h"

namespace privsq::scan {
namespace {

// Tiles shrink until the registers fit in this much cache.
constexpr size_t kScratchBytes = 96 << 10;
// Less work than this is done before another thread would wake.
constexpr double kParallelCycles = 200'000;
constexpr int kTasksAWorker = 8;

constexpr size_t BitsOf(Kind kind) {
  return kind == Kind::kBits ? 1 : kind == Kind::kIndex ? 32 : kind == Kind::kWide ? 64 : 0;
}

// Where only `outer` uses its operand `inner`, `fused` does both with no register between. It takes
// the operands of `inner`, and then the other one of `outer`.
struct Fusion {
  Code outer;
  int operand;
  Code inner;
  Code fused;
};
constexpr std::array kFusions = {
    Fusion{Code::kCountAnd, 1, Code::kXor, Code::kCountXorAnd},
    Fusion{Code::kCountAnd, 0, Code::kAnd, Code::kCountAnd3},
    Fusion{Code::kSum, 0, Code::kMultiply, Code::kSumOfProduct},
    Fusion{Code::kAdd, 1, Code::kMultiply, Code::kAddProduct},
    Fusion{Code::kAdd, 1, Code::kLookup, Code::kAddLookup},
};

std::vector<int32_t> CountUses(std::span<const Instruction> graph, std::span<const Wire> outputs) {
  std::vector<int32_t> uses(graph.size());
  for (const Wire output : outputs) ++uses[output];
  for (size_t wire = graph.size(); wire-- > 0;) {
    for (const Wire operand : graph[wire].in) {
      if (uses[wire] > 0 && operand != kNoWire) ++uses[operand];
    }
  }
  return uses;
}

void Fuse(std::span<Instruction> graph, std::span<const Wire> outputs) {
  const std::vector<int32_t> uses = CountUses(graph, outputs);
  for (Instruction& outer : graph) {
    for (const Fusion& fusion : kFusions) {
      if (outer.code != fusion.outer) continue;
      const Instruction& inner = graph[outer.in[fusion.operand]];
      const Wire other = outer.in[1 - fusion.operand];
      if (inner.code != fusion.inner || uses[outer.in[fusion.operand]] != 1) continue;
      if (fusion.fused == Code::kAddLookup && graph[other].code == Code::kConstant) continue;
      outer.code = fusion.fused;
      outer.in = inner.in;
      *std::ranges::find(outer.in, kNoWire) = other;
      if (inner.data != nullptr) outer.data = inner.data;
    }
  }
}

// Depth first, and the taller operand first, so that a long chain keeps few values waiting.
std::vector<Wire> Order(std::span<const Instruction> graph, std::span<const Wire> outputs) {
  constexpr int32_t kDone = 0;
  std::vector<int32_t> heights(graph.size(), 1);
  for (size_t wire = 0; wire < graph.size(); ++wire) {
    for (const Wire operand : graph[wire].in) {
      if (operand != kNoWire) heights[wire] = std::max(heights[wire], heights[operand] + 1);
    }
  }
  std::vector<Wire> order;
  std::vector<Wire> stack(outputs.rbegin(), outputs.rend());
  while (!stack.empty()) {
    const Wire wire = stack.back();
    Wire next = kNoWire;
    for (const Wire operand : graph[wire].in) {
      if (operand != kNoWire && heights[operand] > (next == kNoWire ? kDone : heights[next])) {
        next = operand;
      }
    }
    if (next != kNoWire) {
      stack.push_back(next);
      continue;
    }
    if (heights[wire] != kDone) order.push_back(wire);
    heights[wire] = kDone;
    stack.pop_back();
  }
  return order;
}

// Small scratch memory stays with its thread, since fresh pages would cost more than a small scan.
uint64_t* Scratch(size_t bytes, AlignedWords& large) {
  constexpr size_t kKeptBytes = 512 << 10;
  if (bytes > kKeptBytes) return (large = AllocateWords(bytes / 8)).get();
  thread_local const AlignedWords kept = AllocateWords(kKeptBytes / 8);
  return kept.get();
}

}  // namespace

Routine::Routine(const Circuit& circuit, std::span<const Wire> outputs) {
  std::vector<Instruction> graph = circuit.instructions();
  Fuse(graph, outputs);
  Allocate(graph, Order(graph, outputs));

  size_t row_bits = 0;
  for (const Kind kind : registers_) {
    bits_a_row_ += BitsOf(kind);
    row_bits += kind == Kind::kBits ? 0 : BitsOf(kind);
  }
  // Bits are quick only in long runs, so they shrink a tile only to bound its memory.
  constexpr size_t kMostBytes = 16 << 20;
  while (tile_rows_ > kChunkRows &&
         (tile_rows_ * row_bits / 8 > kScratchBytes || scratch_bytes() > kMostBytes)) {
    tile_rows_ /= 2;
  }
}

void Routine::Allocate(std::span<const Instruction> graph, std::span<const Wire> order) {
  std::vector<int32_t> uses(graph.size());
  for (const Wire wire : order) {
    for (const Wire operand : graph[wire].in) {
      if (operand != kNoWire) ++uses[operand];
    }
  }
  std::vector<Wire> register_of(graph.size(), kNoWire);
  std::array<std::vector<Wire>, static_cast<size_t>(Kind::kNone)> free;
  instructions_.reserve(order.size());
  for (const Wire wire : order) {
    Instruction& step = instructions_.emplace_back(graph[wire]);
    const Kind kind = KindOf(step.code);
    if (kind != Kind::kNone) {
      std::vector<Wire>& pool = free[static_cast<size_t>(kind)];
      if (pool.empty()) {
        pool.push_back(static_cast<Wire>(registers_.size()));
        registers_.push_back(kind);
      }
      step.out = register_of[wire] = pool.back();
      pool.pop_back();
    }
    // Operands are freed last, so a result never shares their memory.
    bool by_row = BitsOf(kind) > 1;
    for (Wire& operand : step.in) {
      if (operand == kNoWire) continue;
      const Kind operand_kind = KindOf(graph[operand].code);
      by_row |= BitsOf(operand_kind) > 1;
      if (--uses[operand] == 0)
        free[static_cast<size_t>(operand_kind)].push_back(register_of[operand]);
      operand = register_of[operand];
    }
    cycles_a_row_ += by_row ? 0.7 : 0.01;
  }
}

int64_t Routine::Tasks(const Table& table) const {
  if (cycles_a_row_ * static_cast<double>(table.capacity()) < kParallelCycles) return 1;
  return std::min<int64_t>(BlocksFor(table.capacity()), int64_t{kTasksAWorker} * Workers());
}

void Routine::RunTask(const Table& table, int64_t task, int64_t tasks, Totals& totals,
                      Sink sink) const {
  AlignedWords large;
  // A line between registers keeps them out of each other's cache sets.
  uint64_t* memory = Scratch(scratch_bytes() + 64 * registers_.size(), large);
  std::vector<Register> registers(registers_.size());
  for (size_t i = 0; i < registers.size(); ++i) {
    registers[i].data = memory;
    memory += tile_rows_ * BitsOf(registers_[i]) / 64 + (BitsOf(registers_[i]) > 1 ? 8 : 0);
  }

  const FlushDenormals flush;
  const Planes& live = *table.storage().live;
  const auto stored_rows = static_cast<int64_t>(live.blocks() * kBlockRows);
  const int64_t blocks = BlocksFor(table.capacity());
  const int64_t end =
      std::min<int64_t>(blocks * (task + 1) / tasks * kBlockRows,
                        (table.capacity() + kChunkRows - 1) / kChunkRows * kChunkRows);
  Frame frame{
      .registers = registers.data(), .counts = totals.counts.data(), .sums = totals.sums.data()};
  for (int64_t row = blocks * task / tasks * kBlockRows; row < end; row += tile_rows_) {
    // Padding reads the stored rows again, and counts none of them.
    frame.first_row = row % stored_rows;
    frame.next_row = (row + static_cast<int64_t>(tile_rows_)) % stored_rows;
    frame.rows = std::min<size_t>(tile_rows_, end - row);
    frame.live = row < stored_rows ? live.At(row) : ZeroPlane();
    Execute(instructions_.data(), instructions_.size(), frame);
    const Wire result = instructions_.back().out;
    if (result != kNoWire) sink(row, frame.rows, registers[result].data);
  }
}

Totals Routine::Accumulate(const Table& table, size_t counts, size_t sums) const {
  const auto zeros = [=] {
    return Totals{std::vector<uint32_t>(counts), std::vector<int64_t>(sums)};
  };
  // Each further thread needs totals of its own, which must be worth clearing and adding.
  const int64_t worthwhile =
      1 + table.capacity() * std::ssize(instructions_) / (4 * (counts + sums) + 1);
  const int64_t tasks = std::min(Tasks(table), worthwhile);
  std::vector<std::optional<Totals>> parts(Workers());
  parts[0] = zeros();
  if (instructions_.empty()) return *std::move(parts[0]);
  ParallelFor(tasks, [&](int64_t task, int worker) {
    if (!parts[worker]) parts[worker] = zeros();
    RunTask(table, task, tasks, *parts[worker], [](int64_t, size_t, const void*) {});
  });
  Totals totals = *std::move(parts[0]);
  for (const std::optional<Totals>& part : std::span(parts).subspan(1)) {
    if (!part) continue;
    for (size_t i = 0; i < counts; ++i) totals.counts[i] += part->counts[i];
    for (size_t i = 0; i < sums; ++i) totals.sums[i] += part->sums[i];
  }
  return totals;
}

void Routine::Stream(const Table& table, Sink sink) const {
  const int64_t tasks = Tasks(table);
  ParallelFor(tasks, [&](int64_t task, int) {
    Totals none;
    RunTask(table, task, tasks, none, sink);
  });
}

}  // namespace privsq::scan
