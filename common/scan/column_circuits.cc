#include "common/scan/column_circuits.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace privsq::scan {
namespace {

// Comparing this many planes takes about as long as looking each row up.
constexpr size_t kPlanesASearch = 2048;

bool IsIdentity(std::span<const int32_t> map) {
  for (size_t i = 0; i < map.size(); ++i) {
    if (map[i] != i) return false;
  }
  return true;
}

}  // namespace

Wire MapIndex(Circuit& circuit, Wire index, std::vector<int32_t> map) {
  if (IsIdentity(map)) return index;
  return circuit.Add({.code = Code::kMap,
                      .in = {index, kNoWire, kNoWire},
                      .data = circuit.KeepTable(std::move(map))});
}

Wire ReplaceWhere(Circuit& circuit, Wire index, Wire bits, int32_t replacement) {
  if (bits == Circuit::kZeros) return index;
  return circuit.Add({.code = Code::kReplace,
                      .in = {index, circuit.Add(Code::kZeroOrOne, bits), kNoWire},
                      .small = replacement});
}

Wire SearchEdges(Circuit& circuit, Wire code, std::span<const uint64_t> edges,
                 std::span<const int32_t> groups) {
  // In order, the nodes are the edges from the last to the first, and then zeros, which no code is
  // less than. So a search ends at the number of edges above the code.
  const auto depth = static_cast<int>(std::bit_width(edges.size()));
  std::vector<uint64_t> nodes(size_t{1} << depth);
  for (size_t place = 1; place <= edges.size(); ++place) {
    nodes[(nodes.size() + place) >> (std::countr_zero(place) + 1)] = edges[edges.size() - place];
  }
  const SearchTree tree{depth, circuit.KeepTable(std::move(nodes)),
                        circuit.KeepTable(std::vector(groups.rbegin(), groups.rend()))};
  const bool narrow = KindOf(circuit.instructions()[code].code) == Kind::kIndex;
  return circuit.Add({.code = narrow ? Code::kSearchNarrow : Code::kSearchWide,
                      .in = {code, kNoWire, kNoWire},
                      .data = circuit.Keep(tree)});
}

Wire ColumnCircuits::Plane(int plane) {
  return circuit_.Add({.code = Code::kPlane, .small = plane, .data = &column_});
}

Wire ColumnCircuits::Missing() {
  return column_.nullable ? Plane(column_.missing_plane()) : Circuit::kZeros;
}

Wire ColumnCircuits::AtLeast(uint64_t code) {
  if (code == 0) return Circuit::kOnes;
  const int first = std::countr_zero(code);
  if (column_.width - first > kGateWidth) {
    return circuit_.Add({.code = Code::kAtLeast, .small = first, .large = code, .data = &column_});
  }
  Wire so_far = Circuit::kOnes;
  for (int plane = first; plane < column_.width; ++plane) {
    so_far = (code >> plane & 1) != 0 ? circuit_.And(so_far, Plane(plane))
                                      : circuit_.Or(so_far, Plane(plane));
  }
  return so_far;
}

Wire ColumnCircuits::Equal(uint64_t code) {
  Wire so_far = Circuit::kOnes;
  for (int plane = column_.width - 1; plane >= 0; --plane) {
    so_far = (code >> plane & 1) != 0 ? circuit_.And(so_far, Plane(plane))
                                      : circuit_.AndNot(so_far, Plane(plane));
  }
  return so_far;
}

Wire ColumnCircuits::InGroup(const Binning& binning, int32_t group) {
  const size_t runs = std::ranges::count(binning.groups, group);
  if (2 * runs * column_.width > kPlanesASearch || (runs > 1 && circuit_.crowded())) {
    Binning test{.missing_group = int32_t{binning.missing_group == group}, .size = 2};
    for (size_t run = 0; run < binning.starts.size(); ++run) {
      test.Append(binning.starts[run], int32_t{binning.groups[run] == group});
    }
    return circuit_.Add(Code::kNonZero, Groups(test));
  }
  Wire holds = Circuit::kZeros;
  for (size_t run = 0; run < binning.starts.size(); ++run) {
    if (binning.groups[run] != group) continue;
    const uint64_t start = binning.starts[run];
    if (run + 1 == binning.starts.size()) {
      holds = circuit_.Or(holds, AtLeast(start));
    } else if (binning.starts[run + 1] == start + 1 && column_.width <= kGateWidth) {
      holds = circuit_.Or(holds, Equal(start));
    } else {
      holds = circuit_.Or(holds, circuit_.AndNot(AtLeast(start), AtLeast(binning.starts[run + 1])));
    }
  }
  // A missing cell has the filler's code, which may already give the right answer.
  const bool filler_holds = binning.GroupsOf({&column_.filler, 1})[0] == group;
  if (filler_holds == (binning.missing_group == group)) return holds;
  return filler_holds ? circuit_.AndNot(holds, Missing()) : circuit_.Or(holds, Missing());
}

// `code` comes from the dictionary, so nothing may be shared or folded because of its value.
Wire ColumnCircuits::TextAtLeast(uint64_t code) {
  return circuit_.AddFresh({.code = Code::kAtLeast, .large = code, .data = &column_});
}

Wire ColumnCircuits::TextIn(std::span<const std::string> texts) {
  if (2 * texts.size() * column_.width > kPlanesASearch) {
    std::vector<int32_t> map(texts.size(), 1);
    map.resize(texts.size() + 2, 0);
    return circuit_.Add(Code::kNonZero, TextGroups(texts, map));
  }
  Wire holds = Circuit::kZeros;
  for (const std::string& text : texts) {
    const Dictionary::Range range = column_.dictionary.Find(text);
    holds = circuit_.Or(holds, circuit_.AndNot(TextAtLeast(range.first), TextAtLeast(range.end)));
  }
  return circuit_.AndNot(holds, Missing());
}

Wire ColumnCircuits::TextLess(const std::string& text) {
  return circuit_.Not(circuit_.Or(TextAtLeast(column_.dictionary.Find(text).first), Missing()));
}

bool ColumnCircuits::fits_table() const {
  constexpr int64_t kMostEntries = 1 << 17;
  return column_.span < std::clamp<int64_t>(capacity_, 256, kMostEntries) && !circuit_.crowded();
}

Wire ColumnCircuits::Codes() {
  return circuit_.Add(
      {.code = Code::kCodes, .small = column_.width, .large = column_.span, .data = &column_});
}

Wire ColumnCircuits::Groups(const Binning& binning) {
  const std::span<const uint64_t> edges = std::span(binning.starts).subspan(1);
  if (!fits_table() && column_.span / 4 > edges.size()) {
    return Search(edges, binning.groups, binning.missing_group);
  }
  std::vector<int32_t> map(column_.span + 1);
  for (size_t run = 0; run < binning.starts.size(); ++run) {
    std::fill(map.begin() + binning.starts[run],
              run < edges.size() ? map.begin() + edges[run] : map.end(), binning.groups[run]);
  }
  // With its plane on top of the code, a missing cell reads as more than any other.
  if (column_.nullable) map.push_back(binning.missing_group);
  const int planes = column_.fingerprint_plane();
  if (planes <= 8 && binning.size <= 256 && !IsIdentity(map)) {
    ByteMap bytes{.column = &column_};
    bytes.bytes.fill(map.back());
    std::ranges::copy(map, bytes.bytes.begin());
    return circuit_.Add(
        {.code = Code::kMappedCodes, .small = planes, .data = circuit_.Keep(bytes)});
  }
  const Wire level = circuit_.Add(
      {.code = Code::kCodes, .small = planes, .large = map.size() - 1, .data = &column_});
  return MapIndex(circuit_, level, std::move(map));
}

Wire ColumnCircuits::TextGroups(std::span<const std::string> texts, std::span<const int32_t> map) {
  const int32_t other = map[texts.size()];
  std::vector<uint64_t> edges;
  std::vector<int32_t> groups = {other};
  for (size_t i = 0; i < texts.size(); ++i) {
    const Dictionary::Range range = column_.dictionary.Find(texts[i]);
    edges.insert(edges.end(), {range.first, range.end});
    groups.insert(groups.end(), {map[i], other});
  }
  return Search(edges, groups, map.back());
}

Wire ColumnCircuits::Search(std::span<const uint64_t> edges, std::span<const int32_t> groups,
                            int32_t missing_group) {
  const Wire code =
      column_.width <= 32 ? Codes() : circuit_.Add({.code = Code::kRanks, .data = &column_});
  return ReplaceWhere(circuit_, SearchEdges(circuit_, code, edges, groups), Missing(),
                      missing_group);
}

Wire ColumnCircuits::Ranks() {
  return circuit_.Add(
      {.code = Code::kRanks, .large = static_cast<uint64_t>(column_.lowest), .data = &column_});
}

Wire ColumnCircuits::HashInput() {
  return column_.open ? circuit_.Add({.code = Code::kFingerprints, .data = &column_}) : Ranks();
}

Wire ColumnCircuits::Numbers(Type type) {
  if (type == Type::kNumber) {
    // The rank of a double that is not negative is its own bits.
    return column_.lowest >= 0 ? Ranks() : circuit_.Add(Code::kNumberOfRank, Ranks());
  }
  const auto lowest = static_cast<double>(column_.lowest);
  if (column_.width > 31 || std::abs(lowest) > 0x1p52) {
    return circuit_.Add(Code::kNumberOfInteger, Ranks());
  }
  return circuit_.Add({.code = Code::kNumberOfIndex,
                       .in = {Codes(), kNoWire, kNoWire},
                       .large = std::bit_cast<uint64_t>(lowest)});
}

}  // namespace privsq::scan
