// Turns the nodes of a Program into a Circuit: a condition into bits, a number into doubles and a
// group into an index.
#pragma once

#include "absl/container/flat_hash_map.h"
#include "common/model/program.h"
#include "common/scan/circuit.h"
#include "common/scan/column_circuits.h"
#include "common/table/table.h"

namespace privsq::scan {

class Compiler {
 public:
  Compiler(const Table& table, const Program& program) : table_(table), program_(program) {}

  Circuit& circuit() { return circuit_; }
  ColumnCircuits column(int index);

  Wire Compile(NodeId id);
  // The live rows where `condition` holds.
  Wire Filter(NodeId condition);
  Wire Groups(const Binning& binning);
  // The index `high` * `size` + `low`, or `low` if `high` is kNoWire.
  Wire Combine(Wire high, int32_t size, Wire low);

 private:
  // These need the node's arguments compiled.
  Wire Condition(const Node& node);
  Wire Number(const Node& node);
  Wire Group(const Node& node);
  Wire Arg(const Node& node, size_t index) const { return wires_.at(node.args[index]); }
  Wire Fold(const Node& node, Code code);
  Wire If(Wire condition, Wire then, Wire otherwise);
  Wire Lookup(Wire index, const double* table);
  Wire PartOfDate(const Node& node);

  const Table& table_;
  const Program& program_;
  Circuit circuit_;
  absl::flat_hash_map<NodeId, Wire> wires_;
  absl::flat_hash_map<NodeId, Wire> filters_;
  absl::flat_hash_map<Binning, Wire> binnings_;
};

}  // namespace privsq::scan
