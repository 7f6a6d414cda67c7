#include "client/synth/model_release.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "client/oracle/table_oracle.h"
#include "client/synth/adaptive.h"
#include "common/model/limits.h"
#include "common/model/parallel.h"

namespace privsq {
namespace synth {
namespace {

// Rows are balanced in blocks, which bounds memory and lets threads share the work.
constexpr int64_t kBlockCells = 4'000'000;
constexpr int64_t kRowsAnAppend = 8192;
// Rows times steps times the tables kept in balance.
constexpr double kSampleWork = 4e8;
constexpr double kAnswerWork = 3e7;

}  // namespace

ModelRelease::ModelRelease(Model model)
    : model_(std::move(model)), chain_(Conditionals(model_.domain, model_.factors)) {}

bool ModelRelease::finite() const {
  return std::ranges::all_of(chain_, [](const Conditional& step) {
    return std::ranges::all_of(step.chances, [](float chance) { return chance >= 0; });
  });
}

absl::StatusOr<Table> ModelRelease::Draw(int64_t rows, uint64_t seed, double work) const {
  if (rows < 0 || rows > limits::kRows) {
    return BadInput("a sample has from 0 to ", limits::kRows, " rows, and not ", rows);
  }
  const auto columns = std::ssize(model_.domain);
  const int64_t blocks = (rows * std::max<int64_t>(columns, 16) + kBlockCells - 1) / kBlockCells;
  const double steps = static_cast<double>(rows + 1) * static_cast<double>(chain_.size());
  const int tables = static_cast<int>(std::clamp(work / steps, 2.0, 300.0));
  TableBuilder builder(model_.schema);
  Dice dice(seed);
  const uint64_t block_seed = dice.Bits();
  const int64_t at_once = std::min(Workers(), 4);
  for (int64_t first = 0; first < blocks; first += at_once) {
    std::vector<CodedRows> drawn(std::min(at_once, blocks - first));
    ParallelFor(std::ssize(drawn), [&](int64_t task, int) {
      const int64_t block = first + task;
      Dice own(block_seed + block);
      const auto count = static_cast<int32_t>(rows / blocks + (block < rows % blocks ? 1 : 0));
      drawn[task] = DrawBalanced(model_.domain, chain_, count, tables, own);
    });
    for (const CodedRows& block : drawn) {
      for (int64_t row = 0; row < std::ssize(block[0]); row += kRowsAnAppend) {
        const int64_t count = std::min(kRowsAnAppend, std::ssize(block[0]) - row);
        std::vector<privsq::Cells> cells;
        for (int64_t column = 0; column < columns; ++column) {
          cells.push_back(
              model_.codings[column].Decode(std::span(block[column]).subspan(row, count), dice));
        }
        PRIVSQ_RETURN_IF_ERROR(builder.Append(cells));
      }
    }
  }
  return std::move(builder).Finish();
}

absl::StatusOr<Table> ModelRelease::Sample(int64_t rows, uint64_t seed) const {
  return Draw(rows, seed, kSampleWork);
}

absl::StatusOr<std::vector<std::vector<double>>> ModelRelease::Answer(
    const std::vector<Statistic>& statistics) const {
  std::call_once(drawn_, [&] {
    sample_ = Draw(std::llround(std::clamp(model_.rows, 1e5, 3e5)), /*seed=*/0, kAnswerWork);
  });
  PRIVSQ_RETURN_IF_ERROR(sample_.status());
  return ScaledSums(*sample_, statistics, model_.rows);
}

std::string ModelRelease::kind() const { return kAdaptiveKind; }

Json ModelRelease::State() const { return ToJson(model_); }

absl::StatusOr<std::vector<std::vector<double>>> ScaledSums(
    const Table& sample, const std::vector<Statistic>& statistics, double rows) {
  PRIVSQ_ASSIGN_OR_RETURN(
      QueryReply reply,
      TableOracle(sample).Query({.statistics = statistics, .spend = Spend::Epsilon(1)}));
  const double scale = rows / static_cast<double>(std::max<int64_t>(sample.rows(), 1));
  std::vector<std::vector<double>> sums;
  for (privsq::Answer& answer : reply.answers) {
    for (double& value : answer.values) value *= scale;
    sums.push_back(std::move(answer.values));
  }
  return sums;
}

}  // namespace synth

absl::StatusOr<std::shared_ptr<const Release>> LoadAdaptiveRelease(const Json& state) {
  PRIVSQ_ASSIGN_OR_RETURN(synth::Model model, synth::ModelFromJson(state));
  auto release = std::make_shared<synth::ModelRelease>(std::move(model));
  if (!release->finite()) return BadInput("the saved release is damaged: its factors overflow");
  return release;
}

}  // namespace privsq
