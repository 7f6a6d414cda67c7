#include "client/learn/rules/conjunction_bounds.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace privsq {

// A depth-first walk that adds literals in order of falling `most_removed`, so that once one cannot
// lift a conjunction above the floor, no later one can.
class ConjunctionBounds::Search {
 public:
  Search(const ConjunctionBounds& bounds, double floor, size_t most)
      : bounds_(bounds), most_(most), pool_{.floor = floor, .ceiling = floor} {
    for (const Literal& literal : bounds.literals_) {
      if (literal.range.most_pos <= floor) continue;
      literals_.push_back(literal);
      removed_before_.push_back(removed_before_.back() + literal.most_removed);
    }
  }

  // False if the pool grew too large.
  bool Extend(size_t from, const Range& range) {
    const size_t room = bounds_.width_ - chosen_.size();
    for (size_t next = from; next < literals_.size(); ++next) {
      if (++steps_ > kStepsPerGroup * most_) return false;
      if (Ceiling(range, next, room) <= pool_.floor) break;
      const Literal& literal = literals_[next];
      if (std::ranges::find(chosen_, literal.id ^ 1) != chosen_.end()) continue;
      const Range narrower = With(range, literal);
      if (Ceiling(narrower, next + 1, room - 1) <= pool_.floor) continue;
      chosen_.push_back(literal.id);
      if (!Keep(Ceiling(narrower, 0, 0)) || (room > 1 && !Extend(next + 1, narrower))) return false;
      chosen_.pop_back();
    }
    return true;
  }

  ConjunctionPool Finish() && {
    std::ranges::stable_sort(pool_.groups, {},
                             [](const ConjunctionGroup& group) { return group.literals.size(); });
    return std::move(pool_);
  }

 private:
  using Ids = absl::InlinedVector<int32_t, 4>;
  static constexpr size_t kStepsPerGroup = 100;
  // A wider table would mostly count conjunctions that are ruled out.
  static constexpr size_t kWidestTable = 3;

  // The highest score after adding up to `count` literals from `from` on.
  double Ceiling(const Range& range, size_t from, size_t count) const {
    const double removed =
        removed_before_[std::min(from + count, literals_.size())] - removed_before_[from];
    return range.most_pos - std::max(0.0, range.least_neg - removed);
  }

  Range With(const Range& range, const Literal& literal) const {
    if (chosen_.empty()) return literal.range;
    Range narrower{std::min(range.most_pos, literal.range.most_pos),
                   range.least_neg - literal.most_removed};
    for (const int32_t other : chosen_) {
      const auto pair =
          bounds_.pairs_.find({std::min(other, literal.id), std::max(other, literal.id)});
      if (pair == bounds_.pairs_.end()) continue;
      narrower.most_pos = std::min(narrower.most_pos, pair->second.most_pos);
      if (chosen_.size() == 1)
        narrower.least_neg = std::max(narrower.least_neg, pair->second.least_neg);
    }
    return narrower;
  }

  bool Keep(double ceiling) {
    if (ceiling <= pool_.floor) return true;
    pool_.ceiling = std::max(pool_.ceiling, ceiling);
    Ids literals = chosen_;
    std::ranges::sort(literals);
    if (literals.size() <= kWidestTable) {
      Ids tests = literals;
      for (int32_t& id : tests) id >>= 1;
      const auto [place, added] =
          group_of_tests_.try_emplace(std::move(tests), pool_.groups.size());
      if (!added) return pool_.groups[place->second].all_signs = true;
    }
    pool_.groups.push_back({std::move(literals)});
    return pool_.groups.size() <= most_;
  }

  const ConjunctionBounds& bounds_;
  size_t most_;
  size_t steps_ = 0;
  std::vector<Literal> literals_;
  std::vector<double> removed_before_ = {0};
  Ids chosen_;
  absl::flat_hash_map<Ids, size_t> group_of_tests_;
  ConjunctionPool pool_;
};

ConjunctionBounds::ConjunctionBounds(const std::vector<Answer>& singles, int width)
    : width_(width) {
  for (int32_t test = 0; test < singles.size(); ++test) {
    const std::vector<double>& cells = singles[test].values;
    const double margin = singles[test].margin;
    promise_.push_back(std::abs(cells[3] * cells[0] - cells[2] * cells[1]));
    for (const int holds : {0, 1}) {
      literals_.push_back({2 * test + holds,
                           {cells[2 * holds + 1] + margin, cells[2 * holds] - margin},
                           std::max(0.0, cells[2 - 2 * holds] + margin)});
    }
  }
  std::ranges::stable_sort(literals_, std::greater(), &Literal::most_removed);
}

std::vector<int> ConjunctionBounds::TestsByPromise() const {
  std::vector<int> tests(promise_.size());
  std::iota(tests.begin(), tests.end(), 0);
  std::ranges::stable_sort(tests, std::greater(), [&](int test) { return promise_[test]; });
  return tests;
}

std::vector<int> ConjunctionBounds::TestsAbove(double floor) const {
  std::vector<int> tests;
  for (const Literal& literal : literals_) {
    if (literal.range.most_pos > floor) tests.push_back(literal.id >> 1);
  }
  std::ranges::sort(tests);
  tests.erase(std::unique(tests.begin(), tests.end()), tests.end());
  return tests;
}

void ConjunctionBounds::AddPair(int first, int second, const Answer& answer) {
  for (int signs = 0; signs < 4; ++signs) {
    const int32_t a = 2 * first + (signs >> 1);
    const int32_t b = 2 * second + (signs & 1);
    pairs_[{std::min(a, b), std::max(a, b)}] = {answer.values[2 * signs + 1] + answer.margin,
                                                answer.values[2 * signs] - answer.margin};
  }
}

ConjunctionPool ConjunctionBounds::Pool(double floor, size_t most) const {
  if (Search search(*this, floor, most); search.Extend(0, {})) return std::move(search).Finish();
  double too_low = floor;
  double enough = floor;
  for (const Literal& literal : literals_) enough = std::max(enough, literal.range.most_pos);
  ConjunctionPool pool{.floor = enough, .ceiling = enough};
  for (int step = 0; step < 8 && pool.groups.size() < most / 2; ++step) {
    const double middle = (too_low + enough) / 2;
    if (Search search(*this, middle, most); search.Extend(0, {})) {
      pool = std::move(search).Finish();
      enough = middle;
    } else {
      too_low = middle;
    }
  }
  return pool;
}

}  // namespace privsq
