#include "server/plan/design.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_join.h"
#include "server/plan/arrange.h"

namespace privsq {
namespace {

// Decides whether the pool is centred, and on which size.
bool DecidePool(const Batch& batch, const Goal& goal, bool as_shares, const Pool& pool,
                SizeUse& use) {
  Exposed everything = {.load = pool.other_load + pool.load};
  Exposed others = {.load = pool.other_load};
  Exposed centred = {.load = pool.centred_load};
  std::vector<bool> pooled(batch.wanted.size());
  for (const int32_t member : pool.members) pooled[member] = true;
  for (size_t member = 0; member < batch.wanted.size(); ++member) {
    const Wanted& wanted = batch.wanted[member];
    const double centre = pooled[member] ? static_cast<double>(wanted.low + wanted.high) / 2 : 0;
    everything.Include(wanted, ExposureOf(wanted, 0, as_shares));
    (pooled[member] ? centred : others).Include(wanted, ExposureOf(wanted, centre, as_shares));
  }
  use = ChooseSizeUse(batch.tails, goal, everything);
  if (pool.members.empty()) return false;
  const SizeUse with_centring = ChooseSizeUse(batch.tails, goal, others, centred);
  // A tie goes to the plain answer.
  SizeUse to_beat = use;
  to_beat.error *= 0.995;
  to_beat.load *= 0.99;
  if (!with_centring.Beats(to_beat, goal)) return false;
  use = with_centring;
  return true;
}

std::string Describe(const Batch& batch, const Design& design) {
  std::vector<absl::string_view> names;
  const auto add = [&](absl::string_view name) {
    if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
  };
  const auto visit = [&](const auto& self, const Part& part) -> void {
    if (part.disjoint) add("one price for disjoint filters");
    if (part.strategy != nullptr && part.strategy->name() != kDirectName)
      add(part.strategy->name());
    for (const Part& inner : part.parts) self(self, inner);
  };
  visit(visit, design.root);
  if (batch.wanted.size() < batch.wanted_of.size()) add("duplicates measured once");
  if (names.empty()) add(kDirectName);
  if (design.size_use.kind == SizeUse::Kind::kFresh) add("a fresh size");
  return absl::StrJoin(names, ", ");
}

class Designer {
 public:
  Designer(Batch& batch, const Goal& goal, bool as_shares, const SizeUse& use)
      : batch_(batch), goal_(goal), as_shares_(as_shares), use_(use) {}

  // Sets the scales and loads within `part` so that each answer just meets its target.
  void Fit(Part& part, double risk) {
    if (part.strategy != nullptr) {
      part.load = part.strategy->Fit(batch_, risk,
                                     [&](const Wanted& wanted) { return Room(wanted, risk); });
      return;
    }
    part.load = 0;
    for (Part& inner : part.parts) {
      Fit(inner, risk);
      part.load = part.disjoint ? std::max(part.load, inner.load) : part.load + inner.load;
    }
  }

  // Raises the load of `part`. Disjoint parts may as well all be as dear as the dearest.
  void Spend(Part& part, double load) const {
    const double gain = load / part.load;
    if (part.strategy != nullptr) part.strategy->Rescale(1 / batch_.tails.Root(gain));
    for (Part& inner : part.parts) Spend(inner, part.disjoint ? load : inner.load * gain);
    part.load = load;
  }

  ErrorBound ErrorOf(const Strategy& strategy, int member, double risk, const NoisySize& size,
                     double most_rows) {
    const Wanted& wanted = batch_.wanted[strategy.members()[member]];
    const double exposure = ExposureOf(wanted, wanted.centre, as_shares_);
    NoiseTerms terms = strategy.NoiseOf(member);
    if (exposure > 0 && use_.kind == SizeUse::Kind::kFresh) {
      terms.push_back({exposure * use_.fresh_scale});
    }
    ErrorBound error = {.margin = batch_.tails.Margin(terms, risk / wanted.tally.cells),
                        .deviation = batch_.tails.Deviation(terms)};
    // One step for each of up to 2^26 discrete draws, whose scale is at least 2^31 steps.
    error.margin += 0x1p-18 * error.deviation;
    constexpr double kArithmetic = 0x1p-44;  // What doubles lose in rebuilding an answer.
    error.fixed_margin = most_rows * ((kArithmetic + strategy.bias()) * wanted.bound() +
                                      (wanted.tally.grid.exact ? 0 : 0.5));
    if (use_.kind == SizeUse::Kind::kOld) {
      error.fixed_margin += exposure * goal_.old_size_error;
      error.fixed_deviation = batch_.tails.Deviation({{exposure * size.scale}});
    }
    return error;
  }

 private:
  // What the size's error leaves of a statistic's margin.
  double Room(const Wanted& wanted, double risk) {
    const double whole = use_.error * wanted.target;
    const double exposure = ExposureOf(wanted, wanted.centre, as_shares_);
    if (use_.kind == SizeUse::Kind::kOld) {
      return std::max(whole - exposure * goal_.old_size_error, 1e-9 * whole);
    }
    const double taken =
        exposure * use_.fresh_scale * batch_.tails.Quantile(risk / wanted.tally.cells) / whole;
    return whole * std::sqrt(std::max(1 - taken * taken, 0.04));
  }

  Batch& batch_;
  const Goal& goal_;
  bool as_shares_;
  const SizeUse& use_;
};

}  // namespace

Design Design::Create(Batch& batch, const Goal& goal, bool as_shares, const NoisySize& size,
                      double most_rows) {
  Design design = {.errors = std::vector<ErrorBound>(batch.wanted.size())};
  design.root = Arrange(batch, [&](const Pool& pool) {
    return DecidePool(batch, goal, as_shares, pool, design.size_use);
  });
  design.description = Describe(batch, design);

  // A part's load grows with the log of 1 / its risk, so the total is least if each part's risk is
  // in proportion to its load.
  double total = 0;
  for (const Part& part : design.root.parts) total += part.load;
  Designer designer(batch, goal, as_shares, design.size_use);
  for (Part& part : design.root.parts) {
    double members = 0;
    ForEachStrategy(part, [&](const Strategy& strategy) { members += strategy.members().size(); });
    const double risk = batch.risk * part.load / total / members;
    designer.Fit(part, risk);
    designer.Spend(part, part.load);
    design.root.load += part.load;
    ForEachStrategy(part, [&](const Strategy& strategy) {
      for (int member = 0; member < strategy.members().size(); ++member) {
        design.errors[strategy.members()[member]] =
            designer.ErrorOf(strategy, member, risk, size, most_rows);
      }
    });
  }

  if (design.size_use.kind == SizeUse::Kind::kFresh) {
    const auto member = static_cast<int32_t>(batch.wanted.size());
    batch.wanted.emplace_back(Tally()).scale = design.size_use.fresh_scale;
    design.root.parts.push_back(
        {.strategy = MakeDirect(batch, member), .load = DirectLoad(batch, member)});
    design.root.load += design.root.parts.back().load;
  }
  return design;
}

double IndependentLoad(Batch& batch, const Goal& goal, bool as_shares) {
  const double risk = batch.risk / static_cast<double>(batch.wanted_of.size());
  Exposed all;
  for (const int32_t member : batch.wanted_of) {
    const Wanted& wanted = batch.wanted[member];
    const double quantile = batch.tails.Quantile(risk / wanted.tally.cells);
    all.load += batch.tails.Raise(wanted.bound() * quantile / wanted.target);
    all.Include(wanted, ExposureOf(wanted, 0, as_shares));
  }
  return ChooseSizeUse(batch.tails, goal, all).load;
}

}  // namespace privsq
