// Balanced rounding. Each step of the chain first draws every row independently. It then keeps, for
// tables of the new axis with up to two known ones, the expected less the drawn count of each cell,
// and moves rows to wherever that lowers these deficits most.

#include <algorithm>
#include <utility>

#include "client/synth/lanes.h"
#include "client/synth/rows.h"

namespace privsq::synth {
namespace {

constexpr float kLeastChance = 1e-4F;  // No row is moved to a less likely group.
constexpr int kPasses = 2;
constexpr double kMostCells = 8e6;  // Of one step's tables.

// A table of the new axis by the step's own context or nothing, or by one or two known axes.
struct Balance {
  // A row's cells start at: offset + stride_a * its key a + stride_b * its key b.
  int32_t offset = 0;
  int32_t key_a = 0;
  int32_t stride_a = 0;
  int32_t key_b = 0;
  int32_t stride_b = 0;
  float weight = 1;
};

// What is known of each row, row after row: the step's context, and then each known axis's group.
struct Keys {
  size_t width = 0;
  std::vector<int32_t> values;

  int32_t* of(size_t row) { return &values[row * width]; }
};

class StepRounder {
 public:
  StepRounder(const Domain& domain, const Conditional& step, const Scope& known, int tables)
      : step_(step),
        ladder_(domain[step.axis.column]),
        groups_(ladder_.groups(step.axis.level)),
        tables_(tables),
        scores_(WholeLanes(groups_)) {
    AddTable(0, 1, 0, 1, 1);
    if (!step.given.empty()) AddTable(0, Cells(domain, step.given), 0, 1, 0.5F);
    const int axes = static_cast<int>(known.size());
    for (int a = 0; a < axes; ++a) AddTable(a + 1, Groups(domain, known[a]), 0, 1, 0.5F);
    for (int a = 0; a < axes; ++a) {
      for (int b = 0; b < a; ++b) {
        AddTable(a + 1, Groups(domain, known[a]), b + 1, Groups(domain, known[b]), 1);
      }
    }
    deficits_.resize(cells_ + kLanes);
    starts_.resize(balances_.size());
  }

  // Draws the new group of a row that holds `code`.
  PRIVSQ_VECTORIZED int Draw(const int32_t* keys, int code, double uniform) {
    const float* const chances = Locate(keys, code);
    if (count_ == 1) return first_;
    int pick = 0;
    for (double reached = chances[0]; pick + 1 < count_ && reached <= uniform;) {
      reached += chances[++pick];
    }
    std::fill_n(scores_.begin(), WholeLanes(count_), 0.0F);
    std::copy_n(chances, count_, scores_.begin());
    scores_[pick] -= 1;
    for (int i = 0; i < count_; i += kLanes) {
      const Lanes change = LanesAt(&scores_[i]);
      for (const int32_t start : starts_) LanesAt(&deficits_[start + i]) += change;
    }
    return first_ + pick;
  }

  // The group where a row that holds `code`, and is now in `group`, does the most good.
  PRIVSQ_VECTORIZED int Move(const int32_t* keys, int code, int group) {
    const float* const chances = Locate(keys, code);
    if (count_ == 1) return group;
    const int held = group - first_;
    const Lanes one = Lanes{} + 1.0F;
    for (int i = 0; i < count_; i += kLanes) {
      Lanes shift = Lanes{} - 0.5F, score = {};
      if (held >= i && held < i + kLanes) shift[held - i] += 1;
      for (size_t table = 0; table < starts_.size(); ++table) {
        Lanes gain = LanesAt(&deficits_[starts_[table] + i]) + shift;
        gain = gain < one ? gain : one;
        gain = gain > -one ? gain : -one;
        score += balances_[table].weight * gain;
      }
      LanesAt(&scores_[i]) = score;
    }
    int best = held;
    for (int i = 0; i < count_; ++i) {
      if (chances[i] > kLeastChance && scores_[i] > scores_[best]) best = i;
    }
    if (best == held) return group;
    for (const int32_t start : starts_) {
      deficits_[start + held] += 1;
      deficits_[start + best] -= 1;
    }
    return first_ + best;
  }

 private:
  void AddTable(int32_t key_a, double count_a, int32_t key_b, double count_b, float weight) {
    const double cells = count_a * count_b * groups_;
    if (std::ssize(balances_) >= tables_ || cells_ + cells > kMostCells) return;
    balances_.push_back({
        .offset = cells_,
        .key_a = key_a,
        .stride_a = count_a == 1 ? 0 : static_cast<int32_t>(count_b) * groups_,
        .key_b = key_b,
        .stride_b = count_b == 1 ? 0 : groups_,
        .weight = weight,
    });
    cells_ += static_cast<int32_t>(cells);
  }

  // Finds the groups open to a row, and their cells in each table. Returns their chances.
  [[gnu::always_inline]] const float* Locate(const int32_t* keys, int code) {
    const auto [first, end] = ladder_.Within(step_.from_level, code, step_.axis.level);
    first_ = first;
    count_ = end - first;
    if (count_ == 1) return nullptr;
    for (size_t table = 0; table < balances_.size(); ++table) {
      const Balance& balance = balances_[table];
      starts_[table] = balance.offset + balance.stride_a * keys[balance.key_a] +
                       balance.stride_b * keys[balance.key_b] + first;
    }
    return &step_.chances[static_cast<size_t>(keys[0]) * groups_ + first];
  }

  const Conditional& step_;
  const Ladder& ladder_;
  int32_t groups_;
  int tables_;
  std::vector<Balance> balances_;
  int32_t cells_ = 0;
  std::vector<float> deficits_;

  // Of the row at hand.
  int first_ = 0;
  int count_ = 0;
  std::vector<int32_t> starts_;
  std::vector<float> scores_;
};

}  // namespace

CodedRows DrawBalanced(const Domain& domain, std::span<const Conditional> chain, int32_t count,
                       int tables, Dice& dice) {
  CodedRows rows(domain.size(), std::vector<Code>(count));
  Scope drawn;
  std::vector<int32_t> groups(count);
  for (const Conditional& step : chain) {
    const int column = step.axis.column;
    // The axes that this one depends on come first, since there may not be room for all.
    Scope known = Join(step.given, drawn);
    std::erase_if(known, [&](Axis axis) { return axis.column == column; });
    known.resize(std::min<size_t>(known.size(), std::max(tables - 2, 0)));

    Keys keys = {known.size() + 1, std::vector<int32_t>((known.size() + 1) * count)};
    for (size_t key = 0; key < keys.width; ++key) {
      const std::vector<int32_t> cells =
          CellsOfRows(domain, key == 0 ? step.given : Scope{known[key - 1]}, rows);
      for (int32_t row = 0; row < count; ++row) keys.of(row)[key] = cells[row];
    }
    StepRounder rounder(domain, step, known, tables);
    std::vector<Code>& codes = rows[column];
    for (int32_t row = 0; row < count; ++row) {
      groups[row] = rounder.Draw(keys.of(row), codes[row], dice.Uniform());
    }
    for (int pass = 0; pass < kPasses; ++pass) {
      for (int32_t row = 0; row < count; ++row) {
        groups[row] = rounder.Move(keys.of(row), codes[row], groups[row]);
      }
    }
    const std::vector<int32_t>& starts = domain[column].starts(step.axis.level);
    for (int32_t row = 0; row < count; ++row) codes[row] = static_cast<Code>(starts[groups[row]]);
    drawn = Join(drawn, {step.axis});
  }
  // The first rows took most of the moves.
  for (std::vector<Code>& codes : rows) Dice(dice).Shuffle(codes);
  return rows;
}

}  // namespace privsq::synth
