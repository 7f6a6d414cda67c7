#include "common/scan/scan.h"

#include <algorithm>

#include "common/model/parallel.h"
#include "common/scan/cover.h"
#include "common/scan/deliver.h"
#include "common/scan/pass.h"

namespace privsq {
namespace scan {
namespace {

// What one pass may hold. The first three keep it in cache, and the last two bound its memory.
constexpr double kBitCountsAPass = 1 << 15;
constexpr double kPlainHistogramBytesAPass = 256 << 10;
constexpr double kHistogramBytesAPass = 4 << 20;
constexpr size_t kInstructionsAPass = 1 << 18;
constexpr size_t kScratchBytesAPass = 32 << 20;

// The share of a pass that `cube` takes.
double ShareOf(const Batch& batch, const Cube& cube) {
  const Measure& measure = batch.measures[cube.measure];
  if (cube.by_bits) {
    double counts = BitCountsACell(batch, measure);
    for (const int32_t axis : cube.axes) counts *= std::max(1, batch.axes[axis].size - 1);
    return counts / kBitCountsAPass;
  }
  // Another pass repeats the work that cubes share, which is little for plain counts.
  const bool plain = measure.is_count() && measure.filter == kTrueNode;
  return static_cast<double>(HistogramBytes(batch, cube)) /
         (plain ? kPlainHistogramBytesAPass : kHistogramBytesAPass);
}

// Bits are counted apart from histograms, since they want longer tiles.
std::vector<std::span<const int32_t>> Divide(const Batch& batch, std::vector<int32_t>& roots) {
  std::ranges::stable_partition(roots, [&](int32_t root) { return batch.cubes[root].by_bits; });
  std::vector<std::span<const int32_t>> runs;
  double filled = 0;
  for (size_t i = 0; i < roots.size(); ++i) {
    const Cube& cube = batch.cubes[roots[i]];
    if (i == 0 || filled >= 1 || cube.by_bits != batch.cubes[roots[i - 1]].by_bits) {
      runs.emplace_back(&roots[i], 0);
      filled = 0;
    }
    runs.back() = {runs.back().data(), runs.back().size() + 1};
    filled += ShareOf(batch, cube);
  }
  return runs;
}

void DeliverAll(const Batch& batch, const Pass& pass, std::span<const int32_t> roots,
                Answers& answers) {
  int64_t work = 0;
  for (const int32_t root : roots) work += DeliveryWork(batch, batch.cubes[root]);
  const int64_t tasks = std::min(std::ssize(roots), 1 + work / kParallelDelivery);
  ParallelFor(tasks, [&](int64_t task, int) {
    for (size_t i = roots.size() * task / tasks; i < roots.size() * (task + 1) / tasks; ++i) {
      const Cube& cube = batch.cubes[roots[i]];
      Deliver(batch, cube, pass.CellsOf(i, cube), answers);
    }
  });
}

// Counts as many of `roots` as fit in one pass, at least one, and returns how many.
size_t CountSome(const Batch& batch, std::span<const int32_t> roots, Answers& answers) {
  while (true) {
    Pass pass(batch);
    pass.Add(batch.cubes[roots[0]]);
    const size_t most_instructions = pass.instructions() + kInstructionsAPass;
    size_t taken = 1;
    while (taken < roots.size() && pass.instructions() < most_instructions) {
      pass.Add(batch.cubes[roots[taken++]]);
    }
    const Routine routine = pass.Schedule();
    if (taken > 1 && routine.scratch_bytes() > kScratchBytesAPass) {
      roots = roots.first(taken / 2);
      continue;
    }
    pass.Run(routine);
    DeliverAll(batch, pass, roots.first(taken), answers);
    return taken;
  }
}

// The values of `wire`, which are of type From.
template <typename From, typename To>
std::vector<To> Collect(const Table& table, const Circuit& circuit, Wire wire) {
  std::vector<To> values(table.capacity());
  Routine(circuit, {&wire, 1}).Stream(table, [&](int64_t first_row, size_t rows, const void* tile) {
    std::copy_n(static_cast<const From*>(tile), std::min(rows, values.size() - first_row),
                &values[first_row]);
  });
  values.resize(table.rows());
  return values;
}

}  // namespace
}  // namespace scan

std::vector<std::vector<int64_t>> Scan(const Table& table, const Program& program,
                                       std::span<const Tally> tallies) {
  scan::Batch batch(table, program, tallies);
  std::vector<int32_t> roots = scan::Cover(batch);
  const std::vector<std::span<const int32_t>> runs = scan::Divide(batch, roots);
  scan::Answers answers(tallies.size());
  const auto count = [&](int64_t index, int) {
    for (std::span<const int32_t> left = runs[index]; !left.empty();) {
      left = left.subspan(scan::CountSome(batch, left, answers));
    }
  };
  // Threads take whole passes while there are plenty, and then share the rows of each.
  const int64_t whole = std::ssize(runs) > 2 * Workers() ? std::ssize(runs) - Workers() : 0;
  ParallelFor(whole, count);
  for (int64_t index = whole; index < std::ssize(runs); ++index) count(index, 0);
  return answers;
}

std::vector<uint8_t> EvaluateCondition(const Table& table, const Program& program,
                                       NodeId condition) {
  scan::Compiler compiler(table, program);
  const scan::Wire holds =
      compiler.circuit().Add(scan::Code::kZeroOrOne, compiler.Filter(condition));
  return scan::Collect<uint32_t, uint8_t>(table, compiler.circuit(), holds);
}

std::vector<double> EvaluateNumber(const Table& table, const Program& program, NodeId number) {
  scan::Compiler compiler(table, program);
  scan::Circuit& circuit = compiler.circuit();
  // Adding 0 gives even a constant a value for each row.
  const scan::Wire value =
      circuit.Add(scan::Code::kAdd, compiler.Compile(number), circuit.Constant(0));
  return scan::Collect<double, double>(table, circuit, value);
}

std::vector<int32_t> EvaluateGroup(const Table& table, const Program& program, NodeId group) {
  scan::Compiler compiler(table, program);
  const scan::Wire index = compiler.Compile(group);
  return scan::Collect<int32_t, int32_t>(table, compiler.circuit(), index);
}

}  // namespace privsq
