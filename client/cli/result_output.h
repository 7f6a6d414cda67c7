// Tables of results, for people and for programs.
#pragma once

#include <string>
#include <vector>

#include "client/stats/results.h"

namespace privsq::cli {

// Aligned, with each noisy value's interval beside it. A histogram gets bars.
void PrintTable(const ResultTable& table, double confidence);

// A line for each noisy value of each row, for a table that is too wide. The first `labels`
// columns name the rows.
void PrintTableDownwards(const ResultTable& table, size_t labels, double confidence);

// A noisy column x becomes x, x_low and x_high.
void PrintCsv(const ResultTable& table);

// For each table a list of rows, in which a noisy value is {"value", "low", "high"}.
std::string TablesJson(const std::vector<ResultTable>& tables);

}  // namespace privsq::cli
