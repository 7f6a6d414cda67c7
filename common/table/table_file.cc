// The file form of a Table, which docs/table-file.md describes.
#include <zlib.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "common/model/files.h"
#include "common/model/json.h"
#include "common/model/limits.h"
#include "common/model/parallel.h"
#include "common/table/storage.h"
#include "nlohmann/json.hpp"

namespace privsq {
namespace {

constexpr std::array<char, 8> kMagic = {'p', 'r', 'i', 'v', 's', 'q', 'T', '\n'};
constexpr uint64_t kVersion = 1;

struct Header {
  std::array<char, 8> magic = kMagic;
  uint64_t version = kVersion;
  uint64_t rows = 0;
  uint64_t columns = 0;
  uint64_t schema_bytes = 0;
};

struct ColumnEntry {
  uint64_t texts = 0;
  uint64_t text_bytes = 0;
  uint64_t checksum = 0;
};

using Pieces = std::vector<absl::string_view>;

template <typename T>
absl::string_view BytesOf(const T* items, size_t count) {
  return {reinterpret_cast<const char*>(items), count * sizeof(T)};
}

uint64_t Checksum(const Pieces& pieces) {
  uLong checksum = 0;
  for (const absl::string_view piece : pieces) {
    if (piece.empty()) continue;
    checksum = crc32_z(checksum, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
  }
  return checksum;
}

// The memory that a column's part of the file is written from, and read into.
Pieces PiecesOf(const Column& column) {
  Pieces pieces;
  for (int64_t block = 0; block < column.planes.blocks(); ++block) {
    const absl::string_view piece =
        BytesOf(column.planes.At(block * kBlockRows), column.planes.block_words());
    if (!pieces.empty() && pieces.back().data() + pieces.back().size() == piece.data()) {
      pieces.back() = {pieces.back().data(), pieces.back().size() + piece.size()};
    } else {
      pieces.push_back(piece);
    }
  }
  pieces.push_back(BytesOf(column.dictionary.starts.data() + 1, column.dictionary.size()));
  pieces.emplace_back(column.dictionary.bytes);
  return pieces;
}

// The header, the schema and the columns' entries, which one checksum follows.
struct Front {
  Header header;
  std::string schema;
  std::vector<ColumnEntry> entries;

  Pieces pieces() const {
    return {BytesOf(&header, 1), schema, BytesOf(entries.data(), entries.size())};
  }
};

// `pieces` must be views of memory that may be written.
bool ReadInto(std::ifstream& file, const Pieces& pieces) {
  for (const absl::string_view piece : pieces) {
    file.read(const_cast<char*>(piece.data()), std::ssize(piece));
  }
  return file.good();
}

absl::Status Damaged(absl::string_view cause) {
  return absl::DataLossError(absl::StrCat("the table file is damaged: ", cause,
                                          "; restore it from a backup or load the data again"));
}

absl::StatusOr<Front> ReadFront(std::ifstream& file, uint64_t file_bytes) {
  Front front;
  Header& header = front.header;
  if (!ReadInto(file, {BytesOf(&header, 1)}) || header.magic != kMagic) {
    return Damaged("it does not start as a table file does");
  }
  if (header.version != kVersion) {
    return absl::DataLossError(absl::StrCat("the table file has format version ", header.version,
                                            ", but this program reads version ", kVersion));
  }
  if (header.rows >= limits::kRows || header.columns > limits::kColumns ||
      header.schema_bytes > file_bytes) {
    return Damaged("its header is out of range");
  }
  front.schema.resize(header.schema_bytes);
  front.entries.resize(header.columns);
  uint64_t checksum = 0;
  if (!ReadInto(file, {front.schema, front.pieces().back(), BytesOf(&checksum, 1)}) ||
      checksum != Checksum(front.pieces())) {
    return Damaged("its header fails its checksum");
  }
  return front;
}

bool ReadColumn(const std::filesystem::path& path, uint64_t offset, int64_t rows,
                const ColumnEntry& entry, Column& column) {
  column.planes.Grow(BlocksFor(rows));
  column.dictionary.starts.resize(entry.texts + 1);
  column.dictionary.bytes.resize(entry.text_bytes);
  const Pieces pieces = PiecesOf(column);
  std::ifstream file(path, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(offset));
  return ReadInto(file, pieces) && Checksum(pieces) == entry.checksum &&
         std::ranges::is_sorted(column.dictionary.starts) &&
         column.dictionary.starts.back() == entry.text_bytes;
}

absl::StatusOr<Table::Storage> ReadStorage(const std::filesystem::path& path) {
  std::error_code error;
  const uint64_t file_bytes = std::filesystem::file_size(path, error);
  std::ifstream file(path, std::ios::binary);
  if (!error && !file) error.assign(errno, std::generic_category());
  if (error == std::errc::no_such_file_or_directory) return absl::NotFoundError(error.message());
  if (error) return absl::UnavailableError(error.message());

  PRIVSQ_ASSIGN_OR_RETURN(const Front front, ReadFront(file, file_bytes));
  absl::StatusOr<Schema> schema = ParseSchema(front.schema);
  if (!schema.ok() || schema->fields.size() != front.entries.size()) {
    return Damaged("its schema cannot be read");
  }
  const auto rows = static_cast<int64_t>(front.header.rows);
  std::vector<std::shared_ptr<Column>> columns;
  std::vector<uint64_t> offsets = {static_cast<uint64_t>(file.tellg())};
  for (const ColumnEntry& entry : front.entries) {
    if (entry.texts > file_bytes || entry.text_bytes > file_bytes)
      return Damaged("it is cut short");
    const Column& column =
        *columns.emplace_back(std::make_shared<Column>(schema->fields[columns.size()]));
    const uint64_t words = BlocksFor(rows) * column.planes.block_words() + entry.texts;
    offsets.push_back(offsets.back() + words * sizeof(uint64_t) + entry.text_bytes);
  }
  if (offsets.back() != file_bytes) {
    return Damaged(offsets.back() > file_bytes ? "it is cut short" : "it has bytes after its end");
  }

  std::vector<uint8_t> sound(columns.size());
  ParallelFor(std::ssize(columns), [&](int64_t i, int) {
    sound[i] = ReadColumn(path, offsets[i], rows, front.entries[i], *columns[i]) ? 1 : 0;
  });
  if (const auto bad = std::ranges::find(sound, 0); bad != sound.end()) {
    return Damaged(absl::StrCat("column \"", schema->fields[bad - sound.begin()].name,
                                "\" fails its checksum"));
  }
  return Table::Storage{.schema = std::make_shared<const Schema>(*std::move(schema)),
                        .columns = {columns.begin(), columns.end()},
                        .live = AllLive(rows),
                        .rows = rows,
                        .capacity = rows};
}

}  // namespace

absl::StatusOr<Table> Table::Open(const std::filesystem::path& path) {
  absl::StatusOr<Storage> storage = ReadStorage(path);
  if (!storage.ok()) return Within(path.string(), storage.status());
  return Holding(*std::move(storage));
}

absl::Status Table::Save(const std::filesystem::path& path) const {
  if (storage_->masked) return BadInput("a table with hidden rows cannot be saved");
  const auto& columns = storage_->columns;
  Front front{.schema = DumpJson(ToJson(schema()))};
  front.header.rows = rows();
  front.header.columns = columns.size();
  front.header.schema_bytes = front.schema.size();
  front.entries.resize(columns.size());
  ParallelFor(std::ssize(columns), [&](int64_t i, int) {
    front.entries[i] = {.texts = columns[i]->dictionary.size(),
                        .text_bytes = columns[i]->dictionary.bytes.size(),
                        .checksum = Checksum(PiecesOf(*columns[i]))};
  });

  Pieces pieces = front.pieces();
  const uint64_t checksum = Checksum(pieces);
  pieces.push_back(BytesOf(&checksum, 1));
  for (const auto& column : columns) std::ranges::copy(PiecesOf(*column), back_inserter(pieces));
  return WriteFile(path, pieces, Readers::kOwnerOnly);
}

}  // namespace privsq
