#include "server/plan/size_use.h"

#include <algorithm>
#include <boost/math/tools/minima.hpp>
#include <cmath>
#include <limits>

namespace privsq {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// For a plan whose load, at an error of one row, is `unit_load`, and that scales freely.
SizeUse Scaled(SizeUse::Kind kind, double unit_load, const Tails& tails, const Goal& goal) {
  const double error = goal.load > 0 ? tails.Root(unit_load / goal.load) : goal.error;
  return {.kind = kind, .error = error, .load = unit_load / tails.Raise(error)};
}

// Takes the two noises to add as variances. For Laplace noise that is a guide, and no more.
SizeUse OnFreshSize(const Tails& tails, const Goal& goal, const Exposed& a, const Exposed& b) {
  const auto unit_load = [&](double scale) {
    const auto part = [&](const Exposed& exposed) {
      const double taken = exposed.per_scale * scale;
      return exposed.load / tails.Raise(std::sqrt(1 - taken * taken));
    };
    return 1 / tails.Raise(scale) + part(a) + part(b);
  };
  const double widest = 1 / std::max(a.per_scale, b.per_scale);
  const auto [part, load] = boost::math::tools::brent_find_minima(
      [&](double part) { return unit_load(part * widest); }, 1e-4, 0.95, /*bits=*/12);
  SizeUse use = Scaled(SizeUse::Kind::kFresh, load, tails, goal);
  use.fresh_scale = part * widest * use.error;
  return use;
}

SizeUse OnOldSize(const Tails& tails, const Goal& goal, const Exposed& a, const Exposed& b) {
  const auto load_at = [&](double error) {
    const auto part = [&](const Exposed& exposed) {
      const double room = error - exposed.per_target * goal.old_size_error;
      return room > 0 ? exposed.load / tails.Raise(room) : kInfinity;
    };
    return part(a) + part(b);
  };
  double error = goal.error_on_old_size;
  if (goal.load > 0) {
    // The error lies between that of an exact size, and that plus the most the size can add.
    double step = std::max(a.per_target, b.per_target) * goal.old_size_error;
    error = tails.Root((a.load + b.load) / goal.load) + step;
    for (int round = 0; round < 20; ++round) {
      step /= 2;
      if (load_at(error - step) <= goal.load) error -= step;
    }
  }
  return {.kind = SizeUse::Kind::kOld, .error = error, .load = load_at(error)};
}

}  // namespace

double ExposureOf(const Wanted& wanted, double centre, bool as_shares) {
  // A share is centre + measured / size, and the mean of what is measured may be anywhere in range.
  return as_shares ? std::max(wanted.high - centre, centre - wanted.low) : std::abs(centre);
}

void Exposed::Include(const Wanted& wanted, double exposure) {
  per_target = std::max(per_target, exposure / wanted.target);
  per_scale = std::max(per_scale, exposure / wanted.scale);
}

SizeUse ChooseSizeUse(const Tails& tails, const Goal& goal, const Exposed& plain,
                      const Exposed& centred) {
  if (plain.per_scale == 0 && centred.per_scale == 0) {
    return Scaled(SizeUse::Kind::kNone, plain.load + centred.load, tails, goal);
  }
  const SizeUse fresh = OnFreshSize(tails, goal, plain, centred);
  if (std::isinf(goal.old_size_error)) return fresh;
  const SizeUse old = OnOldSize(tails, goal, plain, centred);
  return old.Beats(fresh, goal) ? old : fresh;
}

}  // namespace privsq
