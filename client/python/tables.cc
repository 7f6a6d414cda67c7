// Rows on their way between a DataFrame and a Table, or a curator's input file.

#include <nanobind/ndarray.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/strip.h"
#include "client/python/binding.h"
#include "common/load/csv_writer.h"
#include "common/load/load.h"
#include "common/model/json.h"
#include "common/model/parallel.h"
#include "common/model/printable.h"

namespace privsq::python {
namespace {

template <typename T>
using Array = nb::ndarray<const T, nb::ndim<1>, nb::c_contig>;

// One column as privsq._frames.column gives it: a kind, an array, and a list or a mask.
class Column {
 public:
  explicit Column(nb::handle parts) {
    const auto kind = nb::cast<std::string>(parts[0]);

    if (kind == "numbers") {
      numbers_ = nb::cast<Array<double>>(parts[1]);
      return;
    }
    integers_ = nb::cast<Array<int64_t>>(parts[1]);
    if (kind != "coded") {
      missing_ = nb::cast<Array<bool>>(parts[2]);
      return;
    }
    for (const nb::handle value : parts[2]) values_.push_back(ToValue(value));
    values_.emplace_back();
  }

  size_t size() const { return numbers_.is_valid() ? numbers_.size() : integers_.size(); }

  // The values that codes stand for, if the column is coded.
  const std::vector<Value>& values() const { return values_; }
  size_t Code(size_t row) const { return std::min<uint64_t>(integers_(row), values_.size() - 1); }

  Value At(size_t row) const {
    if (!values_.empty()) return values_[Code(row)];
    if (numbers_.is_valid()) return std::isnan(numbers_(row)) ? Value() : numbers_(row);
    return missing_(row) ? Value() : integers_(row);
  }

 private:
  Array<double> numbers_;
  Array<int64_t> integers_;
  Array<bool> missing_;
  std::vector<Value> values_;
};

// One missing value makes pandas hold a whole column of integers as floats, which must not show.
Value Canonical(Value value) {
  const auto* number = std::get_if<double>(&value);
  const bool whole =
      number != nullptr && *number == std::floor(*number) && std::abs(*number) < 0x1p63;
  return whole ? Value(static_cast<int64_t>(*number)) : value;
}

// Distinct values go through the file loader, so that a frame means what its CSV would.
absl::StatusOr<Cells> ReadCoded(const Schema& schema, const Field& field, const Column& column,
                                std::string& misfit) {
  std::string csv = "value\n";
  for (const Value& value : column.values()) csv += CsvLine(std::array{Canonical(value)});
  const int file = memfd_create("privsq", MFD_CLOEXEC);
  if (file < 0) return absl::ErrnoToStatus(errno, "cannot make a file in memory");
  const absl::Cleanup close_file = [&] { close(file); };
  LoadRequest request{
      .file = absl::StrCat("/proc/self/fd/", file),
      .options = {.header = true, .skip = 0, .delimiter = ',', .decimal = DecimalMark::kPoint},
      .schema = {{field}, schema.missing_values},
      .allow_missing = true};
  request.schema.fields[0].name = "value";
  std::ofstream(request.file, std::ios::binary) << csv;
  const absl::StatusOr<Loaded> loaded = LoadFile(request);
  if (!loaded.ok() || loaded->table.rows() != column.values().size()) {
    return BadInput("the distinct values of ", Quoted(field.name), " cannot be read: ",
                    absl::StripPrefix(loaded.status().message(), request.file.string() + ": "));
  }
  for (const Mishaps::Example& example : loaded->report.columns[0].made_missing.examples) {
    if (misfit.empty()) misfit = example.text;
  }

  const Cells distinct = loaded->table.Read(0, 0, loaded->table.rows());
  Cells cells{.missing = std::vector<uint8_t>(column.size())};
  field.open() ? cells.texts.resize(column.size()) : cells.ranks.resize(column.size());
  for (size_t row = 0; row < column.size(); ++row) {
    const size_t code = column.Code(row);
    cells.missing[row] = distinct.is_missing(code);
    if (field.open()) {
      cells.texts[row] = distinct.texts[code];
    } else {
      cells.ranks[row] = distinct.ranks[code];
    }
  }
  return cells;
}

// Numbers for an ordered integer or number need no reading, and are only clamped.
Cells ReadNumbers(const Schema& schema, const Field& field, const Column& column,
                  std::string& misfit) {
  std::vector<Value> markers;
  for (const std::string& text : schema.missing_values) {
    if (std::optional<Value> marker = ParseValue(text, field.type)) markers.push_back(*marker);
  }
  const int64_t lowest = field.lowest_rank();
  const int64_t highest = field.highest_rank();
  Cells cells{.ranks = std::vector<int64_t>(column.size()),
              .missing = std::vector<uint8_t>(column.size(), 1)};
  for (size_t row = 0; row < column.size(); ++row) {
    const Value given = column.At(row);
    if (IsMissing(given)) continue;
    const Value value = field.type == Type::kInteger ? Canonical(given) : *AsNumber(given);
    if (TypeOf(value) != field.type || std::isinf(*AsNumber(value))) {
      if (misfit.empty()) misfit = ToString(value);
    } else if (std::ranges::find(markers, value) == markers.end()) {
      cells.ranks[row] = std::clamp(*field.RankOf(value), lowest, highest);
      cells.missing[row] = 0;
    }
  }
  return cells;
}

absl::StatusOr<Cells> Encode(const Schema& schema, const Field& field, const Column& column,
                             std::string& note) {
  std::string misfit;
  PRIVSQ_ASSIGN_OR_RETURN(Cells cells, column.values().empty()
                                           ? ReadNumbers(schema, field, column, misfit)
                                           : ReadCoded(schema, field, column, misfit));
  const size_t row = std::ranges::find(cells.missing, 1) - cells.missing.begin();
  if (row == cells.size()) return cells;
  if (field.required) {
    const Value value = column.At(row);
    return BadInput("row ", row, " has ", IsMissing(value) ? "no value" : Quoted(ToString(value)),
                    " for ", Quoted(field.name), ", which needs one that fits its schema");
  }
  if (!misfit.empty())
    note = absl::StrCat(Quoted(misfit), " does not fit the schema of ", Quoted(field.name));
  return cells;
}

// Returns the table and a note for each column that had misfits.
nb::tuple MakeTable(const std::string& schema_json, const nb::dict& columns, bool allow_missing) {
  Schema schema = Check(ParseSchema(schema_json));
  std::erase_if(schema.fields,
                [&](const Field& field) { return !columns.contains(field.name.c_str()); });
  std::vector<Column> given;
  for (Field& field : schema.fields) {
    given.emplace_back(columns[field.name.c_str()]);
    field.required &= !allow_missing;
  }
  std::vector<std::string> notes(given.size());
  Table table = Released([&]() -> absl::StatusOr<Table> {
    std::vector<absl::StatusOr<Cells>> encoded(given.size());
    ParallelFor(given.size(), [&](int64_t i, int) {
      encoded[i] = Encode(schema, schema.fields[i], given[i], notes[i]);
    });
    std::vector<Cells> cells;
    for (auto& column : encoded) {
      PRIVSQ_ASSIGN_OR_RETURN(cells.emplace_back(), std::move(column));
    }
    return Table::FromColumns(schema, cells);
  });
  std::erase(notes, "");
  return nb::make_tuple(std::move(table), notes);
}

void WriteRows(const std::string& path, const std::vector<std::string>& names,
               const nb::list& columns) {
  std::vector<Column> given;
  for (const nb::handle column : columns) given.emplace_back(column);
  Released([&] {
    std::ofstream file(path, std::ios::binary);
    std::vector<Value> line(names.begin(), names.end());
    file << CsvLine(line);
    for (size_t row = 0; row < given[0].size(); ++row) {
      if (row % 65536 == 0) PRIVSQ_RETURN_IF_ERROR(CheckSignals());
      for (size_t i = 0; i < given.size(); ++i) line[i] = Canonical(given[i].At(row));
      file << CsvLine(line);
    }
    return file.flush() ? absl::OkStatus() : absl::ErrnoToStatus(errno, "cannot write " + path);
  });
}

// For each column: its ranks, numbers or texts, and where it is missing.
nb::list ColumnsOfTable(const Table& table) {
  nb::list columns;
  for (int i = 0; i < table.schema().fields.size(); ++i) {
    const Field& field = table.schema().fields[i];
    Cells cells = table.Read(i, 0, table.rows());
    cells.missing.resize(cells.size());
    const nb::bytes missing(cells.missing.data(), cells.missing.size());
    if (field.open()) {
      columns.append(nb::make_tuple(cells.texts, missing));
    } else if (field.type == Type::kNumber && !field.listed()) {
      std::vector<double> numbers(cells.size());
      std::ranges::transform(cells.ranks, numbers.begin(), NumberOfRank);
      columns.append(nb::make_tuple(ToArray(std::move(numbers)), missing));
    } else {
      columns.append(nb::make_tuple(ToArray(std::move(cells.ranks)), missing));
    }
  }
  return columns;
}

}  // namespace

std::string SchemaText(const Schema& schema) { return DumpJson(ToJson(schema)); }

void BindTables(nb::module_& module) {
  nb::class_<Table>(module, "Table")
      .def_prop_ro("schema", [](const Table& table) { return SchemaText(table.schema()); })
      .def("columns", &ColumnsOfTable);
  module.def("make_table", &MakeTable);
  module.def("write_rows", &WriteRows);
}

}  // namespace privsq::python
