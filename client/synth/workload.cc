#include "client/synth/workload.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "client/synth/coding.h"

namespace privsq::synth {
namespace {

// Empty if the column can be released.
std::string Obstacle(const Field& field) {
  if (field.open()) return "is free text, with no public list of values";
  if (field.levels.size() >= kMaxCodes) return absl::StrCat("has ", kMaxCodes, " values or more");
  return "";
}

// Indices into the schema.
absl::StatusOr<std::vector<int>> ChooseColumns(const Schema& schema, const ReleaseRequest& request,
                                               std::vector<std::string>& notes) {
  std::vector<int> chosen;
  for (const std::string& name : request.columns) {
    PRIVSQ_ASSIGN_OR_RETURN(const int index, schema.Find(name));
    if (const std::string obstacle = Obstacle(schema.fields[index]); !obstacle.empty()) {
      return BadInput("column \"", name, "\" ", obstacle,
                      "; leave it out, or ask the curator to list its common values");
    }
    if (std::ranges::count(chosen, index) > 0)
      return BadInput("column \"", name, "\" is named twice");
    chosen.push_back(index);
  }
  for (int index = 0; request.columns.empty() && index < std::ssize(schema.fields); ++index) {
    const Field& field = schema.fields[index];
    if (const std::string obstacle = Obstacle(field); obstacle.empty()) {
      chosen.push_back(index);
    } else {
      notes.push_back(absl::StrCat("Column \"", field.name, "\" is left out: it ", obstacle, "."));
    }
  }
  if (chosen.empty()) {
    return BadInput("no column can be released; ask the curator to list the values of some");
  }
  if (chosen.size() > kMostColumns) {
    return BadInput("a release has at most ", kMostColumns, " columns, and this one has ",
                    chosen.size(), "; name the ones you need");
  }
  return chosen;
}

double Choose(size_t from, int count) {
  double ways = 1;
  for (int i = 0; i < count; ++i) ways *= (static_cast<double>(from) - i) / (i + 1);
  return ways;
}

// Adds every way to fill `set` up to `size` columns from `from`.
void AddSubsets(std::span<const int32_t> from, size_t size, ColumnSet set,
                std::set<ColumnSet>& to) {
  if (set.size() == size) {
    to.insert(std::move(set));
    return;
  }
  set.push_back(0);
  for (size_t i = 0; i < from.size(); ++i) {
    set.back() = from[i];
    AddSubsets(from.subspan(i + 1), size, set, to);
  }
}

void Include(int32_t column, ColumnSet& set) {
  const auto place = std::ranges::lower_bound(set, column);
  if (place == set.end() || *place != column) set.insert(place, column);
}

}  // namespace

absl::StatusOr<Workload> Workload::Create(const Schema& schema, const ReleaseRequest& request,
                                          std::vector<std::string>& notes) {
  Workload workload;
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<int> chosen, ChooseColumns(schema, request, notes));
  for (const int index : chosen) {
    const Field& field = schema.fields[index];
    if (!NeedsBins(field) && field.highest_rank() - field.lowest_rank() == 1) {
      workload.narrow_.push_back(static_cast<int32_t>(workload.fields_.size()));
    }
    workload.fields_.push_back(field);
  }
  const auto find = [&](const std::string& name) -> absl::StatusOr<int> {
    PRIVSQ_ASSIGN_OR_RETURN(const int index, schema.Find(name));
    const auto found = std::ranges::find(chosen, index);
    if (found != chosen.end()) return static_cast<int>(found - chosen.begin());
    return BadInput("the workload names \"", name, "\", which is not among the released columns");
  };

  if (request.way < 1) return BadInput("the way is how many columns a table has, so at least 1");
  const int columns = static_cast<int>(chosen.size());
  workload.way_ = std::min(request.way, columns);
  workload.column_weights_.assign(columns, request.tables.empty() ? 1 : 0);
  if (!request.target.empty()) {
    if (!request.tables.empty()) return BadInput("give a target or a list of tables, not both");
    PRIVSQ_ASSIGN_OR_RETURN(workload.target_, find(request.target));
    workload.column_weights_.assign(columns, (workload.way_ - 1.0) / std::max(columns - 1, 1));
    workload.column_weights_[workload.target_] = 1;
  }
  workload.width_ = request.tables.empty() ? workload.way_ : 0;
  for (const WeightedTable& table : request.tables) {
    if (table.columns.empty()) return BadInput("a table of the workload has no columns");
    if (!(table.weight >= 1e-9 && table.weight <= 1e9)) {
      return BadInput("a table's weight must be from 1e-9 to 1e9, and not ", table.weight);
    }
    ColumnSet& set = workload.tables_.emplace_back();
    for (const std::string& name : table.columns) {
      PRIVSQ_ASSIGN_OR_RETURN(const int column, find(name));
      Include(column, set);
    }
    for (const int32_t column : set) workload.column_weights_[column] += table.weight;
    workload.width_ = std::max(workload.width_, static_cast<int>(set.size()));
  }
  workload.width_ = std::min(workload.width_, kWidestTable);
  return workload;
}

bool Workload::Allows(const ColumnSet& set) const {
  if (!tables_.empty()) {
    return std::ranges::any_of(
        tables_, [&](const auto& table) { return std::ranges::includes(table, set); });
  }
  return target_ < 0 || std::ssize(set) < way_ || std::ranges::binary_search(set, target_);
}

std::vector<ColumnSet> Workload::SetsOfSize(int size, size_t count,
                                            const std::vector<ColumnSet>& related,
                                            Dice& dice) const {
  std::vector<ColumnSet> sources = tables_;
  if (size > width_) {
    sources = {narrow_};
  } else if (sources.empty()) {
    ColumnSet& all = sources.emplace_back(fields_.size());
    std::iota(all.begin(), all.end(), 0);
  }
  std::erase_if(sources, [&](const ColumnSet& source) { return std::ssize(source) < size; });
  double total = 0;
  for (const ColumnSet& source : sources) total += Choose(source.size(), size);

  std::set<ColumnSet> found;
  const bool few = total <= 2.0 * static_cast<double>(count);
  if (few) {
    for (const ColumnSet& source : sources) AddSubsets(source, size, {}, found);
    std::erase_if(found, [&](const ColumnSet& set) { return !Allows(set); });
  }
  for (size_t tries = 0; !few && tries < 4 * count && found.size() < count; ++tries) {
    ColumnSet set;
    if (target_ >= 0 && size >= way_) set.push_back(target_);
    const bool grow = size > 2 && size <= width_ && !related.empty() && tries % 2 == 0;
    // A walk among related sets, each of which shares a column with those before it.
    for (size_t steps = 0; grow && std::ssize(set) < size && steps < 4 * related.size(); ++steps) {
      const ColumnSet& next = related[dice.Below(related.size())];
      if (set.empty() || std::ranges::find_first_of(set, next) != set.end()) {
        Include(next[dice.Below(next.size())], set);
      }
    }
    const ColumnSet& source = sources[dice.Below(sources.size())];
    while (std::ssize(set) < size) Include(source[dice.Below(source.size())], set);
    if (Allows(set)) found.insert(std::move(set));
  }
  std::vector<ColumnSet> sets(found.begin(), found.end());
  dice.Shuffle(sets);
  sets.resize(std::min(sets.size(), count));
  return sets;
}

std::vector<ColumnSet> Workload::Sets(size_t count, const std::vector<ColumnSet>& related,
                                      Dice& dice) const {
  std::vector<ColumnSet> sets;
  const bool wider =
      tables_.empty() && width_ > 1 && width_ < kWidestTable && std::ssize(narrow_) > width_;
  const int widest = width_ + (wider ? 1 : 0);
  for (int size = 1; size <= widest; ++size) {
    const size_t share = (count - sets.size()) / (widest - size + 1);
    for (ColumnSet& set : SetsOfSize(size, share, related, dice)) sets.push_back(std::move(set));
  }
  return sets;
}

double Workload::Weight(const ColumnSet& set) const {
  double total = 0;
  for (const int32_t column : set) total += column_weights_[column];
  return total / static_cast<double>(set.size());
}

}  // namespace privsq::synth
