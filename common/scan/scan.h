// Evaluates a Program on a Table: exactly, in one shared pass, on all cores, and with no branch,
// skip or early stop that depends on a row. The program's schema must be the table's.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/model/program.h"
#include "common/table/table.h"

namespace privsq {

// For each tally, the sum in each of its cells, in steps of its grid.
std::vector<std::vector<int64_t>> Scan(const Table& table, const Program& program,
                                       std::span<const Tally> tallies);

// One node's result for each of the table's rows.
std::vector<uint8_t> EvaluateCondition(const Table& table, const Program& program,
                                       NodeId condition);
std::vector<double> EvaluateNumber(const Table& table, const Program& program, NodeId number);
std::vector<int32_t> EvaluateGroup(const Table& table, const Program& program, NodeId group);

}  // namespace privsq
