// Writes CSV in which no text is a formula to a spreadsheet, and which LoadFile reads back.
//
// Text that starts with =, +, - or @ gets an apostrophe in front, which LoadFile takes off.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "common/table/table.h"

namespace privsq {

// One line, with its line feed. A missing value is an empty cell.
std::string CsvLine(std::span<const Value> values);
std::string CsvHeader(const Schema& schema);

// Appends a line for each row. `columns` has one `Cells` for each field.
void AppendCsvRows(const Schema& schema, std::span<const Cells> columns, std::string& out);

// The header and all rows.
std::string ToCsv(const Table& table);
// Replaces `path` as WriteFile does.
absl::Status WriteCsv(const Table& table, const std::filesystem::path& path);

}  // namespace privsq
