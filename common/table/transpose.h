// Vector kernels between bit planes and one code a row. `planes` points into a block, as
// Planes::At gives it, and `rows` is a whole number of chunks within that block.
#pragma once

#include <cstddef>
#include <cstdint>

namespace privsq {

// Writes the low `width` bits of one chunk's codes.
void PackChunk(const uint64_t* codes, int width, uint64_t* planes);

// Each code plus `offset`, modulo 2^64.
void UnpackCodes(const uint64_t* planes, int width, size_t rows, uint64_t offset, uint64_t* out);

// Each code of at most 32 bits, or `limit` if that is less.
void UnpackNarrowCodes(const uint64_t* planes, int width, size_t rows, uint32_t limit,
                       uint32_t* out);

// table[code] for codes of at most 8 bits. `table` has 256 entries.
void UnpackThroughTable(const uint64_t* planes, int width, size_t rows, const uint8_t* table,
                        uint32_t* out);

// Writes rank - `lowest` for each row, or `filler` where `missing` (which may be null) is not 0.
void CodesOfRanks(const int64_t* ranks, const uint8_t* missing, size_t rows, int64_t lowest,
                  uint64_t filler, uint64_t* codes);

// Whether any row that is not missing has a rank outside `lowest` to `lowest + span`.
bool AnyRankOutside(const int64_t* ranks, const uint8_t* missing, size_t rows, int64_t lowest,
                    uint64_t span);

}  // namespace privsq
