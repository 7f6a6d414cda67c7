// Unsigned codes stored as bit planes: plane p holds bit p of every row's code.
//
// Rows are cut into blocks. A block holds its planes one after another, lowest first. Within a
// plane, each chunk of 512 rows takes 64 bytes, and row r of the chunk is bit r / 64 of byte r
// % 64. In that order, eight planes turn into one byte a row by shifts and masks alone, at any
// vector width.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace privsq {

static_assert(std::endian::native == std::endian::little);

inline constexpr size_t kChunkRows = 512;
inline constexpr size_t kChunkWords = kChunkRows / 64;
inline constexpr size_t kBlockRows = 8192;
inline constexpr size_t kPlaneWords = kBlockRows / 64;

// Even an empty table has a block, so that padding has something to read.
constexpr int64_t BlocksFor(int64_t rows) { return rows == 0 ? 1 : (rows - 1) / kBlockRows + 1; }

// Words that start on a cache line and are not initialised.
struct FreeWords {
  void operator()(uint64_t* words) const;
};
using AlignedWords = std::unique_ptr<uint64_t[], FreeWords>;  // NOLINT(*-avoid-c-arrays)
AlignedWords AllocateWords(size_t count);

class Planes {
 public:
  explicit Planes(int count = 0) : count_(count) {}
  Planes(Planes&&) = default;
  Planes& operator=(Planes&&) = default;

  int count() const { return count_; }
  int64_t blocks() const { return std::ssize(blocks_); }
  size_t block_words() const { return count_ * kPlaneWords; }
  size_t bytes() const { return blocks_.size() * block_words() * sizeof(uint64_t); }

  // Where `plane` holds `row`, which starts a chunk. The next plane is kPlaneWords further on.
  const uint64_t* At(int64_t row, int plane = 0) const {
    return blocks_[row / kBlockRows] + plane * kPlaneWords + row % kBlockRows / 64;
  }
  uint64_t* At(int64_t row, int plane = 0) {
    return blocks_[row / kBlockRows] + plane * kPlaneWords + row % kBlockRows / 64;
  }

  // Adds blocks, not initialised, until there are `blocks`. Blocks never move.
  void Grow(int64_t blocks);

  // Overwrites the rest of the last block with copies of the first rows. A scan then does the same
  // kind of work on the rows past `rows` as on real ones.
  void FillAfter(int64_t rows);

  // The codes in `width` planes, at most 64, from `plane` on, each plus `offset`.
  void Read(int plane, int width, int64_t first_row, std::span<uint64_t> codes,
            uint64_t offset = 0) const;
  // Sets those planes for the kChunkRows rows from `row` on.
  void WriteChunk(int plane, int width, int64_t row, const uint64_t* codes);

 private:
  int count_;
  std::vector<uint64_t*> blocks_;
  std::vector<AlignedWords> segments_;
  uint64_t* spare_ = nullptr;  // What is left of the last segment.
  int64_t spare_blocks_ = 0;
};

}  // namespace privsq
