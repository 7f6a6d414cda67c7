// Columns at several resolutions, and tables over them.
#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace privsq::synth {

// A column's value inside the model.
using Code = uint16_t;
inline constexpr int kMaxCodes = 65'535;

// Nested ways to cut a column's codes into runs of neighbours, called groups. Level 0 is the
// coarsest, and at the finest level each code is a group.
class Ladder {
 public:
  // `starts` has, for each level but the finest, the first code of each group.
  explicit Ladder(int codes, std::vector<std::vector<int32_t>> starts = {});

  int codes() const { return groups(finest()); }
  int finest() const { return static_cast<int>(starts_.size()) - 1; }
  int groups(int level) const { return static_cast<int>(starts_[level].size()) - 1; }
  // The group of each code.
  const std::vector<int32_t>& group_of(int level) const { return group_of_[level]; }
  // The first code of each group, and then the number of codes.
  const std::vector<int32_t>& starts(int level) const { return starts_[level]; }

  // The groups at `level`, first and past the last, inside the group of `code` at `coarser`. A
  // `coarser` of -1 is the whole column.
  std::pair<int, int> Within(int coarser, int code, int level) const {
    if (coarser < 0) return {0, groups(level)};
    const int32_t* run = &starts_[coarser][group_of_[coarser][code]];
    return {group_of_[level][run[0]], group_of_[level][run[1] - 1] + 1};
  }

  // The total of `by_code` in each group.
  std::vector<double> Totals(int level, std::span<const double> by_code) const;

 private:
  std::vector<std::vector<int32_t>> starts_;
  std::vector<std::vector<int32_t>> group_of_;
};

using Domain = std::vector<Ladder>;

// One column at one resolution.
struct Axis {
  int32_t column = 0;
  int32_t level = 0;

  friend auto operator<=>(const Axis&, const Axis&) = default;
};

// The axes of a table, each of another column. The last one runs fastest.
using Scope = std::vector<Axis>;

inline int Groups(const Domain& domain, Axis axis) {
  return domain[axis.column].groups(axis.level);
}
// A double, since the tables that are only considered can be of any size.
double Cells(const Domain& domain, const Scope& scope);

// The level of `column` in `scope`, or -1.
int LevelOf(const Scope& scope, int column);
// Whether a table over `part` is a sum of one over `whole`.
bool Covers(const Scope& whole, const Scope& part);
// The smallest scope that covers both: the axes of `a`, and then those that only `b` has.
Scope Join(Scope a, const Scope& b);

// Lowers the level of the axis with the most groups. False if none can be lowered.
bool Coarsen(const Domain& domain, Scope& scope);

// Merges the two lightest neighbours of `masses` until `groups` are left, and returns where each
// group starts. A heavy item thus stays alone. With `last_apart`, so does the last item, unless it
// is very light.
std::vector<int32_t> MergeLightest(std::vector<double> masses, int groups, bool last_apart = false);

}  // namespace privsq::synth
