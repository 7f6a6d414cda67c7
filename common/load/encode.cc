#include "common/load/encode.h"

#include "common/load/column_reader.h"
#include "common/model/parallel.h"
#include "common/model/printable.h"

namespace privsq {
namespace {

// A worker's reading of one batch.
struct Scratch {
  std::vector<Cells> cells;
  std::vector<Findings> findings;
};

absl::Status CheckDecimalMark(const Findings& column, const Findings& file, char delimiter) {
  // Positive if the clear numbers have decimal points.
  const int64_t lean =
      column.points != column.commas ? column.points - column.commas : file.points - file.commas;
  const bool points_doubtful = delimiter == ';' ? lean <= 0 : lean < 0;
  const bool commas_doubtful =
      delimiter == ';' ? lean > 0 : (delimiter == ',' ? lean < 0 : lean <= 0);
  for (const auto& [unsure, doubtful] : {std::pair(&column.unsure_points, points_doubtful),
                                         std::pair(&column.unsure_commas, commas_doubtful)}) {
    if (!doubtful || unsure->count == 0) continue;
    return BadInput("line ", unsure->examples[0].line, " has ", Quoted(unsure->examples[0].text),
                    ", which is ambiguous: its mark could set off decimals or thousands; pass "
                    "--decimal point or --decimal comma");
  }
  return absl::OkStatus();
}

absl::Status CheckFindings(const Source& source, const Schema& schema,
                           const std::vector<Findings>& columns) {
  Findings file;
  for (const Findings& column : columns) file.Merge(column);
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!source.options().decimal) {
      PRIVSQ_RETURN_IF_ERROR(CheckDecimalMark(columns[i], file, source.layout().delimiter));
    }
    const Mishaps& unknown = columns[i].unknown_spellings;
    if (unknown.count > columns[i].present && unknown.count > 1) {
      const Field& field = schema.fields[i];
      return BadInput("most of the column ", Quoted(field.name), " cannot be read as ",
                      TypeName(field.type), "s, such as ", Quoted(unknown.examples[0].text),
                      " on line ", unknown.examples[0].line, "; export it as ",
                      field.type == Type::kDate ? "YYYY-MM-DD" : "plain numbers with no units",
                      ", or change its type or missingValues in the schema");
    }
  }
  return absl::OkStatus();
}

}  // namespace

void KeepChosen(RowChoice choice, Batch& batch) {
  if (choice == nullptr) return;
  batch.RemoveIf([choice, first = static_cast<size_t>(batch.first_row)](size_t row) {
    return first + row >= choice->size() || !(*choice)[first + row];
  });
}

absl::StatusOr<Loaded> Encode(Source& source, const Schema& schema, std::span<const size_t> columns,
                              RowChoice choice) {
  PRIVSQ_RETURN_IF_ERROR(schema.Validate());
  const size_t width = schema.fields.size();
  std::vector<ColumnReader> readers;
  readers.reserve(width);
  for (const Field& field : schema.fields)
    readers.emplace_back(field, schema.missing_values, source);
  std::vector<Scratch> scratches(Workers());
  std::vector<Findings> findings(width);
  TableBuilder builder(schema);

  const auto read = [&](Batch& batch, int worker) {
    Scratch& scratch = scratches[worker];
    scratch.cells.resize(width);
    scratch.findings.assign(width, {});
    KeepChosen(choice, batch);
    for (size_t i = 0; i < width; ++i) {
      PRIVSQ_RETURN_IF_ERROR(
          readers[i].Read(batch, columns[i], scratch.cells[i], scratch.findings[i]));
    }
    return absl::OkStatus();
  };
  const auto append = [&](Batch&, int worker) {
    for (size_t i = 0; i < width; ++i) findings[i].Merge(scratches[worker].findings[i]);
    return builder.Append(scratches[worker].cells);
  };
  LoadReport report{.notes = source.Notes()};
  PRIVSQ_ASSIGN_OR_RETURN(report.rows_read, source.Pass("loading", read, append));
  PRIVSQ_RETURN_IF_ERROR(CheckFindings(source, schema, findings));

  Table table = std::move(builder).Finish();
  report.rows_kept = table.rows();
  for (size_t i = 0; i < width; ++i) {
    report.columns.push_back(
        {schema.fields[i].name, findings[i].clamped, findings[i].made_missing});
  }
  return Loaded{std::move(table), std::move(report)};
}

}  // namespace privsq
