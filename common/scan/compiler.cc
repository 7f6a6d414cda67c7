#include "common/scan/compiler.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "common/table/storage.h"

namespace privsq::scan {
namespace {

// For the steps that are one instruction on their arguments.
Code CodeOf(Step step) {
  switch (step) {
    case Step::kLess:
      return Code::kNumberLess;
    case Step::kEqual:
      return Code::kNumberEqual;
    case Step::kAnd:
      return Code::kAnd;
    case Step::kOr:
      return Code::kOr;
    case Step::kXor:
      return Code::kXor;
    case Step::kAdd:
      return Code::kAdd;
    case Step::kSubtract:
      return Code::kSubtract;
    case Step::kMultiply:
      return Code::kMultiply;
    case Step::kDivide:
      return Code::kDivide;
    case Step::kMin:
      return Code::kMin;
    case Step::kMax:
      return Code::kMax;
    case Step::kAbs:
      return Code::kAbs;
    case Step::kFloor:
      return Code::kFloor;
    case Step::kTruncate:
      return Code::kTruncate;
    default:
      return Code::kSigmoid;
  }
}

}  // namespace

ColumnCircuits Compiler::column(int index) {
  return {circuit_, *table_.storage().columns[index], table_.capacity()};
}

// A lowered expression may be far deeper than the stack.
Wire Compiler::Compile(NodeId id) {
  if (const auto done = wires_.find(id); done != wires_.end()) return done->second;
  std::vector<std::pair<NodeId, size_t>> stack = {{id, 0}};
  while (!stack.empty()) {
    auto& [top, next] = stack.back();
    const Node& node = program_.node(top);
    if (next < node.args.size()) {
      if (const NodeId arg = node.args[next++]; !wires_.contains(arg)) stack.emplace_back(arg, 0);
      continue;
    }
    const Wire wire = IsCondition(node.step) ? Condition(node)
                      : IsGroup(node.step)   ? Group(node)
                                             : Number(node);
    wires_.emplace(top, wire);
    stack.pop_back();
  }
  return wires_.at(id);
}

Wire Compiler::Filter(NodeId condition) {
  const auto [entry, added] = filters_.try_emplace(condition, Circuit::kLive);
  if (!added) return entry->second;
  const Node& node = program_.node(condition);
  for (const NodeId term :
       node.step == Step::kAnd ? std::span(node.args) : std::span(&std::as_const(condition), 1)) {
    entry->second = circuit_.And(entry->second, Compile(term));
  }
  return entry->second;
}

Wire Compiler::Groups(const Binning& binning) {
  const auto [entry, added] = binnings_.try_emplace(binning);
  if (added) entry->second = column(binning.column).Groups(binning);
  return entry->second;
}

Wire Compiler::Combine(Wire high, int32_t size, Wire low) {
  if (high == kNoWire) return low;
  return circuit_.Add({.code = Code::kCombine, .in = {high, low, kNoWire}, .small = size});
}

Wire Compiler::Fold(const Node& node, Code code) {
  Wire wire = Arg(node, 0);
  for (size_t i = 1; i < node.args.size(); ++i) wire = circuit_.Add(code, wire, Arg(node, i));
  return wire;
}

Wire Compiler::Condition(const Node& node) {
  switch (node.step) {
    case Step::kFalse:
      return Circuit::kZeros;
    case Step::kTrue:
      return Circuit::kOnes;
    case Step::kMember:
      return column(node.column)
          .InGroup(BinningOf(node, *table_.storage().columns[node.column]), 1);
    case Step::kTextIn:
      return column(node.column).TextIn(node.texts);
    case Step::kTextLess:
      return column(node.column).TextLess(node.texts[0]);
    case Step::kColumnLess:
    case Step::kColumnEqual: {
      ColumnCircuits x = column(node.column);
      ColumnCircuits y = column(node.other_column);
      const Code code = node.step == Step::kColumnLess ? Code::kRankLess : Code::kRankEqual;
      const Wire holds = circuit_.Add(code, x.Ranks(), y.Ranks());
      return circuit_.AndNot(holds, circuit_.Or(x.Missing(), y.Missing()));
    }
    case Step::kNot:
      return circuit_.Not(Arg(node, 0));
    default:
      return Fold(node, CodeOf(node.step));
  }
}

Wire Compiler::If(Wire condition, Wire then, Wire otherwise) {
  if (condition == Circuit::kZeros) return otherwise;
  return circuit_.Add(Code::kIf, circuit_.Add(Code::kMask, condition), then, otherwise);
}

Wire Compiler::Lookup(Wire index, const double* table) {
  return circuit_.Add({.code = Code::kLookup, .in = {index, kNoWire, kNoWire}, .data = table});
}

Wire Compiler::PartOfDate(const Node& node) {
  const auto part = static_cast<DatePart>(node.ranks[0]);
  const Node& date = program_.node(node.args[0]);
  if (date.step != Step::kValue || table_.schema().fields[date.column].type != Type::kDate ||
      !column(date.column).fits_table()) {
    return circuit_.Add({.code = Code::kDatePart,
                         .in = {Arg(node, 0), kNoWire, kNoWire},
                         .small = static_cast<int32_t>(part)});
  }
  const Column& days = *table_.storage().columns[date.column];
  std::vector<double> parts(days.span + 1);
  for (size_t code = 0; code < parts.size(); ++code) {
    parts[code] = PartOf(Date{static_cast<int32_t>(days.lowest + code)}, part);
  }
  return Lookup(column(date.column).Codes(), circuit_.KeepTable(std::move(parts)));
}

Wire Compiler::Number(const Node& node) {
  switch (node.step) {
    case Step::kConstant:
      return circuit_.Constant(node.numbers[0]);
    case Step::kValue:
      return column(node.column).Numbers(table_.schema().fields[node.column].type);
    case Step::kIndicator:
      return If(Arg(node, 0), circuit_.Constant(1), circuit_.Constant(0));
    case Step::kIf:
      return If(Arg(node, 0), Arg(node, 1), Arg(node, 2));
    case Step::kDatePart:
      return PartOfDate(node);
    case Step::kHash: {
      ColumnCircuits source = column(node.column);
      const Wire hash = circuit_.Add({.code = Code::kHash,
                                      .in = {source.HashInput(), kNoWire, kNoWire},
                                      .data = node.ranks.data()});
      return If(source.Missing(), circuit_.Constant(0), hash);
    }
    case Step::kLookup: {
      Wire cell = kNoWire;
      for (size_t i = 0; i < node.args.size(); ++i) {
        cell = Combine(cell, program_.node(node.args[i]).groups, Arg(node, i));
      }
      return cell == kNoWire ? circuit_.Constant(node.numbers[0])
                             : Lookup(cell, node.numbers.data());
    }
    default:
      return node.args.size() == 1 ? circuit_.Add(CodeOf(node.step), Arg(node, 0))
                                   : Fold(node, CodeOf(node.step));
  }
}

Wire Compiler::Group(const Node& node) {
  if (IsBinning(node.step)) return Groups(BinningOf(node, *table_.storage().columns[node.column]));
  if (node.step == Step::kTextLevel) return column(node.column).TextGroups(node.texts, node.map);
  const std::span<const int32_t> groups(node.map.data(), node.map.size() - 1);
  Wire group = kNoWire;
  if (node.step == Step::kNumberLevel) {
    const Wire bin = circuit_.Add({.code = Code::kLevel,
                                   .in = {Arg(node, 0), kNoWire, kNoWire},
                                   .small = static_cast<int32_t>(groups.size() - 1),
                                   .large = std::bit_cast<uint64_t>(node.numbers[0])});
    group = MapIndex(circuit_, bin, {groups.begin(), groups.end()});
  } else {
    // Ranks keep an edge just above 0, which as a double would be flushed to 0.
    std::vector<uint64_t> edges;
    edges.reserve(node.numbers.size());
    for (const double edge : node.numbers) edges.push_back(RankOfNumber(edge) ^ INT64_MIN);
    group = SearchEdges(circuit_, circuit_.Add(Code::kCodeOfNumber, Arg(node, 0)), edges, groups);
  }
  return ReplaceWhere(circuit_, group, Arg(node, 1), node.map.back());
}

}  // namespace privsq::scan
