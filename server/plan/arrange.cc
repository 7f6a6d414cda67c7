#include "server/plan/arrange.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "server/plan/centred.h"
#include "server/plan/families.h"
#include "server/plan/regions.h"

namespace privsq {
namespace {

using Items = Regions::Items;

// Past these, the search for disjoint filters stops, and what is left is taken to overlap.
constexpr int kDeepest = 128;
constexpr size_t kWorkForItem = 64;
constexpr size_t kFreeWork = 1 << 18;

constexpr int32_t kNotCentrable = -1;

// A Part whose strategies are not built yet, since it may still be broken up and centred.
struct Sketch {
  enum class Kind : uint8_t { kItem, kOverlapping, kDisjoint, kCentred };

  Kind kind = Kind::kItem;
  int32_t item = 0;
  std::vector<Sketch> parts;
  double load = 0;
  int32_t keys_id = kNotCentrable;  // Set if all its statistics could be centred together.
  Centring centring;
};

Sketch Join(Sketch::Kind kind, std::vector<Sketch> parts) {
  if (parts.size() == 1 && kind != Sketch::Kind::kCentred) return std::move(parts[0]);
  Sketch whole = {.kind = kind, .keys_id = parts[0].keys_id};
  for (const Sketch& part : parts) {
    whole.load =
        kind == Sketch::Kind::kDisjoint ? std::max(whole.load, part.load) : whole.load + part.load;
    if (part.keys_id != whole.keys_id) whole.keys_id = kNotCentrable;
    whole.centring += part.centring;
  }
  whole.parts = std::move(parts);
  return whole;
}

bool GainsByCentring(const Sketch& sketch) {
  return sketch.keys_id != kNotCentrable && sketch.centring.load < 0.99 * sketch.load;
}

// An *item* is a family, or a statistic that is in none.
class Arranger {
 public:
  explicit Arranger(Batch& batch) : batch_(batch) {
    std::vector<bool> taken(batch.wanted.size());
    if (batch.wanted.size() > 1) FindFamilies(taken);
    for (const Family& family : families_) filters_.push_back(family.filter);
    for (int32_t member = 0; member < batch.wanted.size(); ++member) {
      if (taken[member]) continue;
      loners_.push_back(member);
      filters_.push_back(batch.wanted[member].tally.filter);
    }
    if (filters_.size() > 1) regions_.emplace(batch, filters_);
  }

  Part Run(absl::FunctionRef<bool(const Pool&)> centre_on_size) {
    Items items(filters_.size());
    std::iota(items.begin(), items.end(), 0);
    std::vector<Sketch> sketches;
    Divide(items, 0, sketches);

    std::vector<Sketch> pooled;
    std::vector<Sketch> others;
    for (Sketch& sketch : sketches) {
      (sketch.keys_id == 0 && GainsByCentring(sketch) ? pooled : others)
          .push_back(std::move(sketch));
    }
    CentreWhereCheaper(others);
    Items pooled_items;
    Pool pool;
    for (const Sketch& sketch : others) pool.other_load += sketch.load;
    for (const Sketch& sketch : pooled) {
      pool.load += sketch.load;
      pool.centred_load += sketch.centring.load;
      AddItems(sketch, pooled_items);
    }
    const std::vector<int32_t> members = Loners(std::move(pooled_items));
    pool.members = members;

    Part root;
    for (const Sketch& sketch : others) root.parts.push_back(Build(sketch));
    if (centre_on_size(pool)) {
      root.parts.push_back(
          {.strategy = MakeCentredOnSize(batch_, members), .load = pool.centred_load});
    } else {
      for (const Sketch& sketch : pooled) root.parts.push_back(Build(sketch));
    }
    return root;
  }

 private:
  void FindFamilies(std::vector<bool>& taken) {
    const std::vector<std::vector<int32_t>> sets = FindTableSets(batch_);
    std::vector<bool> in_a_set(taken.size());
    for (const std::vector<int32_t>& set : sets) {
      for (const int32_t member : set) in_a_set[member] = true;
    }
    families_ = FindRangeFamilies(batch_, in_a_set, taken);
    for (Family& family : MakeTableFamilies(batch_, sets, taken)) {
      families_.push_back(std::move(family));
    }
  }

  bool IsFamily(int32_t item) const { return item < families_.size(); }
  int32_t Loner(int32_t item) const { return loners_[item - families_.size()]; }

  Sketch SketchOf(int32_t item) const {
    if (IsFamily(item)) return {.item = item, .load = families_[item].load};
    const int32_t member = Loner(item);
    return {.item = item,
            .load = DirectLoad(batch_, member),
            .keys_id = batch_.wanted[member].keys_id,
            .centring = Centring::Of(batch_, member)};
  }

  // Adds to `out` sketches that may overlap, and that hold all the items between them.
  void Divide(const Items& items, int depth, std::vector<Sketch>& out) {
    if (items.size() == 1 || depth == kDeepest ||
        regions_->work() > kFreeWork + kWorkForItem * filters_.size()) {
      for (const int32_t item : items) out.push_back(SketchOf(item));
      return;
    }
    const std::vector<int32_t> common = regions_->CommonAxes(items);
    for (const int32_t axis : common) {
      const std::vector<Items> sets = regions_->Separate(items, axis);
      if (!sets.empty()) return out.push_back(SketchOfDisjoint(sets, depth));
    }
    // Those that limit one more axis may come apart on it.
    std::map<int32_t, Items> by_axis;
    for (const int32_t item : items)
      by_axis[regions_->FirstOtherAxis(item, common)].push_back(item);
    for (const auto& [axis, subset] : by_axis) {
      if (by_axis.size() > 1) {
        Divide(subset, depth + 1, out);
      } else {
        Layer(subset, common, out);
      }
    }
  }

  Sketch SketchOfDisjoint(const std::vector<Items>& sets, int depth) {
    std::vector<Sketch> parts;
    parts.reserve(sets.size());
    std::vector<Sketch> inner;
    for (const Items& set : sets) {
      if (set.size() == 1) {
        parts.push_back(SketchOf(set[0]));
        continue;
      }
      inner.clear();
      Divide(set, depth + 1, inner);
      CentreWhereCheaper(inner);
      parts.push_back(Join(Sketch::Kind::kOverlapping, std::move(inner)));
    }
    return Join(Sketch::Kind::kDisjoint, std::move(parts));
  }

  // For items that limit the same axes, and are chained together on each.
  void Layer(const Items& items, const std::vector<int32_t>& axes, std::vector<Sketch>& out) {
    std::vector<Items> fewest;
    // Two that no axis separates are not disjoint.
    for (size_t i = 0; i < axes.size() && items.size() > 2; ++i) {
      std::vector<Items> layers = regions_->Layers(items, axes[i]);
      if (layers.size() < (fewest.empty() ? items.size() : fewest.size())) fewest.swap(layers);
    }
    if (fewest.empty()) {
      for (const int32_t item : items) out.push_back(SketchOf(item));
    }
    for (const Items& layer : fewest) {
      std::vector<Sketch> parts;
      for (const int32_t item : layer) parts.push_back(SketchOf(item));
      out.push_back(Join(Sketch::Kind::kDisjoint, std::move(parts)));
    }
  }

  // Merges overlapping sketches with the same keys into one centred sketch, if that lowers the
  // load.
  void CentreWhereCheaper(std::vector<Sketch>& sketches) const {
    if (sketches.size() < 2) return;
    std::map<int32_t, std::vector<Sketch>> by_keys;
    for (Sketch& sketch : sketches) {
      by_keys[GainsByCentring(sketch) ? sketch.keys_id : kNotCentrable].push_back(
          std::move(sketch));
    }
    sketches.clear();
    for (auto& [keys_id, alike] : by_keys) {
      Sketch centred = Join(Sketch::Kind::kCentred, std::move(alike));
      const double load = centred.centring.LoadWithRows(batch_.tails);
      if (keys_id != kNotCentrable && load < 0.99 * centred.load) {
        centred.load = load;
        sketches.push_back(std::move(centred));
      } else {
        std::move(centred.parts.begin(), centred.parts.end(), std::back_inserter(sketches));
      }
    }
  }

  static void AddItems(const Sketch& sketch, Items& items) {
    if (sketch.kind == Sketch::Kind::kItem) items.push_back(sketch.item);
    for (const Sketch& part : sketch.parts) AddItems(part, items);
  }

  std::vector<int32_t> Loners(Items items) const {
    for (int32_t& item : items) item = Loner(item);
    return items;
  }

  Part Build(const Sketch& sketch) {
    Part part = {.disjoint = sketch.kind == Sketch::Kind::kDisjoint, .load = sketch.load};
    if (sketch.kind == Sketch::Kind::kItem) {
      part.strategy = IsFamily(sketch.item) ? std::move(families_[sketch.item].strategy)
                                            : MakeDirect(batch_, Loner(sketch.item));
    } else if (sketch.kind == Sketch::Kind::kCentred) {
      Items items;
      AddItems(sketch, items);
      const std::optional<NodeId> cover = regions_->Cover(items, batch_.program);
      if (cover) part.strategy = MakeCentred(batch_, Loners(items), *cover);
    }
    if (part.strategy != nullptr) return part;
    part.parts.reserve(sketch.parts.size());
    for (const Sketch& inner : sketch.parts) part.parts.push_back(Build(inner));
    return part;
  }

  Batch& batch_;
  std::vector<Family> families_;
  std::vector<int32_t> loners_;
  std::vector<NodeId> filters_;  // Of the families, and then of the loners.
  std::optional<Regions> regions_;
};

}  // namespace

Part Arrange(Batch& batch, absl::FunctionRef<bool(const Pool&)> centre_on_size) {
  return Arranger(batch).Run(centre_on_size);
}

}  // namespace privsq
