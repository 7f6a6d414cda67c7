#include "client/synth/coding.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "absl/strings/str_format.h"

namespace privsq::synth {
namespace {

constexpr uint64_t kMostUnbinnedValues = 128;

uint64_t Distance(int64_t first, int64_t last) {
  return static_cast<uint64_t>(last) - static_cast<uint64_t>(first);
}

// A number gets the decimals that tell about a hundred values of its piece apart.
int64_t DrawNumber(const Piece& piece, Dice& dice) {
  const double low = NumberOfRank(piece.first), high = NumberOfRank(piece.last);
  const double decimals = 2 - std::floor(std::log10(high - low) + 1e-6);
  const double uniform = dice.Uniform();
  double number = low * (1 - uniform) + high * uniform;
  if (std::abs(decimals) <= 22) {  // Such powers of ten are exact.
    const double power = std::pow(10.0, std::abs(decimals));
    const double steps = decimals > 0 ? number * power : number / power;
    for (const double whole : {std::floor(steps), std::ceil(steps)}) {
      const double rounded = decimals > 0 ? whole / power : whole * power;
      if (rounded >= low && rounded <= high) return RankOfNumber(rounded);
    }
  }
  return RankOfNumber(std::clamp(number, low, high));
}

int64_t DrawRank(Type type, const Bin& bin, Dice& dice) {
  double left = 0;
  for (const Piece& piece : bin) left += piece.weight;
  left *= dice.Uniform();
  auto piece = bin.begin();
  while (piece + 1 != bin.end() && (left -= piece->weight) >= 0) ++piece;
  if (piece->first == piece->last) return piece->first;
  if (type == Type::kNumber) return DrawNumber(*piece, dice);
  const uint64_t values = Distance(piece->first, piece->last) + 1;
  const uint64_t step = values == 0 ? dice.Bits() : dice.Below(values);
  return static_cast<int64_t>(static_cast<uint64_t>(piece->first) + step);
}

std::string TextOfRank(const Field& field, int64_t rank) {
  if (field.ordered() && field.type == Type::kNumber) {
    return absl::StrFormat("%.6g", std::abs(rank) <= 1 ? 0 : NumberOfRank(rank));
  }
  return ToString(field.ValueOfRank(rank));
}

}  // namespace

bool NeedsBins(const Field& field) {
  if (!field.ordered()) return false;
  return field.type == Type::kNumber ||
         Distance(field.lowest_rank(), field.highest_rank()) >= kMostUnbinnedValues;
}

Key KeyWithEdges(const Field& field, std::span<const int64_t> ranks) {
  std::vector<Value> edges;
  for (const int64_t rank : ranks) edges.push_back(field.ValueOfRank(rank));
  return Key::Bins(Col(field.name), std::move(edges));
}

Coding Coding::Of(Field field, std::vector<Bin> bins) {
  const size_t present =
      NeedsBins(field) ? bins.size() : Distance(field.lowest_rank(), field.highest_rank()) + 1;
  std::vector<int32_t> indices(present + (field.required ? 0 : 1));
  std::iota(indices.begin(), indices.end(), 0);
  return {std::move(field), std::move(bins), std::move(indices)};
}

Key Coding::KeyAt(const Ladder& ladder, int level) const {
  std::vector<int32_t> merged(codes());
  for (int code = 0; code < codes(); ++code) {
    merged[index_of_code[code]] = ladder.group_of(level)[code];
  }
  if (bins.empty()) return Key(Col(field.name)).Merged(merged);
  // The rare rows in a gap join the bin below, unless that ends in a spike, which stays exact.
  std::vector<int64_t> edges;
  for (size_t bin = 1; bin < bins.size(); ++bin) {
    const Piece& below = bins[bin - 1].back();
    edges.push_back(below.first == below.last ? below.last + 1 : bins[bin].front().first);
  }
  return KeyWithEdges(field, edges).Merged(merged);
}

privsq::Cells Coding::Decode(std::span<const Code> column, Dice& dice) const {
  const int64_t lowest = field.lowest_rank();
  const int missing = present();
  privsq::Cells cells = {.ranks = std::vector<int64_t>(column.size(), lowest)};
  if (!field.required) cells.missing.resize(column.size());
  for (size_t row = 0; row < column.size(); ++row) {
    const int32_t index = index_of_code[column[row]];
    if (index == missing) {
      cells.missing[row] = 1;
    } else {
      cells.ranks[row] = bins.empty() ? lowest + index : DrawRank(field.type, bins[index], dice);
    }
  }
  return cells;
}

std::string Coding::Label(int first, int end) const {
  const int32_t low = index_of_code[first], high = index_of_code[end - 1];
  if (!ordered() && end - first > 1) return absl::StrCat(end - first, " others");
  if (low == present()) return "missing";
  if (high == present()) return absl::StrCat(Label(first, end - 1), " or missing");
  const int64_t from = bins.empty() ? field.lowest_rank() + low : bins[low].front().first;
  const int64_t to = bins.empty() ? field.lowest_rank() + high : bins[high].back().last;
  if (from == to) return TextOfRank(field, from);
  return absl::StrCat(TextOfRank(field, from), " to ", TextOfRank(field, to));
}

}  // namespace privsq::synth
