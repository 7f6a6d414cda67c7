#include "common/table/table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "common/model/limits.h"
#include "common/model/parallel.h"
#include "common/table/storage.h"

namespace privsq {
namespace {

absl::Status InField(const Field& field, const absl::Status& status) {
  return status.ok() ? status : Within(absl::StrCat("field \"", field.name, "\""), status);
}

// Waking other threads pays only for many cells.
void ForEachColumn(size_t columns, int64_t rows, absl::FunctionRef<void(size_t)> body) {
  constexpr int64_t kParallelCells = 1 << 17;
  if (rows * static_cast<int64_t>(columns) >= kParallelCells) {
    ParallelFor(static_cast<int64_t>(columns), [&](int64_t column, int) { body(column); });
    return;
  }
  for (size_t column = 0; column < columns; ++column) body(column);
}

absl::StatusOr<Cells> CellsOf(const Field& field, const std::vector<std::vector<Value>>& rows,
                              size_t column) {
  std::map<Value, int64_t> levels;
  for (const Value& level : field.levels) levels.emplace(level, levels.size());
  Cells cells;
  for (const std::vector<Value>& row : rows) {
    const Value& value = row[column];
    const bool missing = IsMissing(value);
    cells.missing.push_back(missing ? 1 : 0);
    if (!missing && (TypeOf(value) != field.type || !std::isfinite(AsNumber(value).value_or(0)))) {
      return BadInput("a value is not of type ", TypeName(field.type));
    }
    if (field.open()) {
      cells.texts.push_back(missing ? "" : std::get<std::string>(value));
    } else if (missing || !field.listed()) {
      cells.ranks.push_back(field.RankOf(value).value_or(0));
    } else if (const auto level = levels.find(value); level != levels.end()) {
      cells.ranks.push_back(level->second);
    } else {
      return BadInput("a value is not in its enum");
    }
  }
  return cells;
}

}  // namespace

std::shared_ptr<const Planes> AllLive(int64_t rows) {
  auto live = std::make_shared<Planes>(1);
  live->Grow(BlocksFor(rows));
  for (int64_t row = 0; row < live->blocks() * kBlockRows; row += kChunkRows) {
    std::fill_n(live->At(row), kChunkWords, row < rows ? UINT64_MAX : 0);
  }
  if (const int64_t rest = rows % kChunkRows; rest != 0) {
    std::array<uint64_t, kChunkRows> chunk{};
    std::fill_n(chunk.begin(), rest, 1);
    live->WriteChunk(0, 1, rows - rest, chunk.data());
  }
  return live;
}

Table Table::Holding(Storage storage) {
  Table table;
  table.storage_ = std::make_shared<const Storage>(std::move(storage));
  return table;
}

absl::StatusOr<Table> Table::FromRows(const Schema& schema,
                                      const std::vector<std::vector<Value>>& rows) {
  for (size_t row = 0; row < rows.size(); ++row) {
    if (rows[row].size() == schema.fields.size()) continue;
    return BadInput("row ", row + 1, " has ", rows[row].size(), " values, but the schema has ",
                    schema.fields.size(), " fields");
  }
  std::vector<Cells> columns;
  for (const Field& field : schema.fields) {
    absl::StatusOr<Cells> cells = CellsOf(field, rows, columns.size());
    PRIVSQ_RETURN_IF_ERROR(InField(field, cells.status()));
    columns.push_back(*std::move(cells));
  }
  return FromColumns(schema, columns);
}

absl::StatusOr<Table> Table::FromColumns(const Schema& schema, std::span<const Cells> columns) {
  PRIVSQ_RETURN_IF_ERROR(schema.Validate());
  TableBuilder builder(schema);
  PRIVSQ_RETURN_IF_ERROR(builder.Append(columns));
  return std::move(builder).Finish();
}

const Schema& Table::schema() const { return *storage_->schema; }
int64_t Table::rows() const { return storage_->rows; }
int64_t Table::capacity() const { return storage_->capacity; }

size_t Table::bytes() const {
  size_t bytes = 0;
  for (const auto& column : storage_->columns) bytes += column->bytes();
  return bytes;
}

Cells Table::Read(int column, int64_t first_row, int64_t count) const {
  return storage_->columns[column]->Read(first_row,
                                         std::max<int64_t>(0, std::min(count, rows() - first_row)));
}

void Table::ReadCodes(int column, int64_t first_row, std::span<uint64_t> codes) const {
  const Column& cells = *storage_->columns[column];
  cells.planes.Read(0, cells.width, first_row, codes);
}

const Dictionary& Table::dictionary(int column) const {
  return storage_->columns[column]->dictionary;
}

Value Table::At(int64_t row, int column) const {
  Cells cell = Read(column, row, 1);
  if (cell.is_missing(0)) return Missing{};
  const Field& field = schema().fields[column];
  return field.open() ? Value(std::move(cell.texts.at(0))) : field.ValueOfRank(cell.ranks.at(0));
}

Table Table::Padded(int64_t capacity) const {
  Storage storage = *storage_;
  storage.capacity = std::max(rows(), capacity);
  return Holding(std::move(storage));
}

Table Table::Masked(std::span<const uint8_t> keep) const {
  auto live = std::make_shared<Planes>(1);
  live->Grow(BlocksFor(rows()));
  std::array<uint64_t, kChunkRows> chunk;
  for (int64_t row = 0; row < live->blocks() * kBlockRows; row += kChunkRows) {
    storage_->live->Read(0, 1, row, chunk);
    for (size_t i = 0; i < kChunkRows; ++i) {
      chunk[i] &= row + i < keep.size() ? uint64_t{keep[row + i] != 0} : 0;
    }
    live->WriteChunk(0, 1, row, chunk.data());
  }
  Storage storage = *storage_;
  storage.live = std::move(live);
  storage.masked = true;
  return Holding(std::move(storage));
}

absl::StatusOr<Table> Table::WithColumn(const Field& field, const Cells& cells) const {
  auto wider = std::make_shared<Schema>(schema());
  wider->fields.push_back(field);
  PRIVSQ_RETURN_IF_ERROR(wider->Validate());
  if (cells.size() != rows()) return InField(field, BadInput("it needs one cell for each row"));
  ColumnBuilder builder(field);
  PRIVSQ_RETURN_IF_ERROR(InField(field, builder.Check(cells)));
  builder.Append(cells);
  Storage storage = *storage_;
  storage.schema = std::move(wider);
  storage.columns.push_back(std::make_shared<const Column>(std::move(builder).Finish()));
  return Holding(std::move(storage));
}

struct TableBuilder::State {
  Schema schema;
  std::vector<ColumnBuilder> columns;
  int64_t rows = 0;
};

TableBuilder::TableBuilder(const Schema& schema) : state_(std::make_unique<State>()) {
  state_->schema = schema;
  state_->columns.reserve(schema.fields.size());
  for (const Field& field : schema.fields) state_->columns.emplace_back(field);
}

TableBuilder::TableBuilder(TableBuilder&&) noexcept = default;
TableBuilder& TableBuilder::operator=(TableBuilder&&) noexcept = default;
TableBuilder::~TableBuilder() = default;

absl::Status TableBuilder::Append(std::span<const Cells> columns) {
  if (columns.size() != state_->columns.size()) {
    return BadInput("there are ", columns.size(), " columns, but the schema has ",
                    state_->columns.size(), " fields");
  }
  const auto rows = static_cast<int64_t>(columns.empty() ? 0 : columns[0].size());
  if (state_->rows + rows >= limits::kRows) {
    return BadInput("a table must have fewer than ", limits::kRows, " rows");
  }
  std::vector<absl::Status> faults(columns.size());
  ForEachColumn(columns.size(), rows, [&](size_t column) {
    faults[column] = columns[column].size() == rows
                         ? state_->columns[column].Check(columns[column])
                         : BadInput("it is not as long as the first column");
  });
  for (size_t column = 0; column < columns.size(); ++column) {
    PRIVSQ_RETURN_IF_ERROR(InField(state_->schema.fields[column], faults[column]));
  }
  ForEachColumn(columns.size(), rows,
                [&](size_t column) { state_->columns[column].Append(columns[column]); });
  state_->rows += rows;
  return absl::OkStatus();
}

Table TableBuilder::Finish() && {
  const std::unique_ptr<State> state = std::move(state_);
  Table::Storage storage{.schema = std::make_shared<const Schema>(std::move(state->schema)),
                         .live = AllLive(state->rows),
                         .rows = state->rows,
                         .capacity = state->rows};
  storage.columns.resize(state->columns.size());
  ForEachColumn(state->columns.size(), state->rows, [&](size_t column) {
    storage.columns[column] =
        std::make_shared<const Column>(std::move(state->columns[column]).Finish());
  });
  return Table::Holding(std::move(storage));
}

}  // namespace privsq
