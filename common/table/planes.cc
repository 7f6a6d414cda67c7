#include "common/table/planes.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <new>

#include "common/table/transpose.h"

namespace privsq {

void FreeWords::operator()(uint64_t* words) const { std::free(words); }

AlignedWords AllocateWords(size_t count) {
  constexpr size_t kLine = 64;
  constexpr size_t kHugePage = size_t{2} << 20;
  const size_t bytes = std::max(count * sizeof(uint64_t), kLine);
  const bool huge = bytes >= kHugePage;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? kHugePage : kLine, bytes) != 0) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (huge) madvise(memory, bytes - bytes % kHugePage, MADV_HUGEPAGE);
#endif
  return AlignedWords(static_cast<uint64_t*>(memory));
}

void Planes::Grow(int64_t blocks) {
  // Segments double up to this size. Pages that are never written cost no memory.
  constexpr int64_t kSegmentBlocks = 1024;
  while (this->blocks() < blocks) {
    if (spare_blocks_ == 0) {
      spare_blocks_ = std::max(blocks - this->blocks(), std::min(this->blocks(), kSegmentBlocks));
      spare_ = segments_.emplace_back(AllocateWords(spare_blocks_ * block_words())).get();
    }
    blocks_.push_back(spare_);
    spare_ += block_words();
    --spare_blocks_;
  }
}

void Planes::FillAfter(int64_t rows) {
  Grow(BlocksFor(rows));
  const int64_t whole = rows - rows % kChunkRows;
  const int64_t written = whole == rows ? rows : whole + kChunkRows;
  for (int plane = 0; whole < rows && plane < count_; plane += 64) {
    const int width = std::min(64, count_ - plane);
    std::array<uint64_t, kChunkRows> first;
    std::array<uint64_t, kChunkRows> last;
    Read(plane, width, 0, first);
    Read(plane, width, whole, last);
    for (size_t i = rows - whole; i < kChunkRows; ++i) last[i] = first[i % rows];
    WriteChunk(plane, width, whole, last.data());
  }
  for (int64_t row = written; row < blocks() * kBlockRows; row += kChunkRows) {
    for (int plane = 0; plane < count_; ++plane) {
      if (rows == 0) {
        std::fill_n(At(row, plane), kChunkWords, 0);
      } else {
        std::copy_n(At(row % written, plane), kChunkWords, At(row, plane));
      }
    }
  }
}

void Planes::Read(int plane, int width, int64_t first_row, std::span<uint64_t> codes,
                  uint64_t offset) const {
  for (size_t done = 0; done < codes.size();) {
    const int64_t row = first_row + static_cast<int64_t>(done);
    const size_t skip = row % kChunkRows;
    const size_t count = std::min(kChunkRows - skip, codes.size() - done);
    if (count == kChunkRows) {
      UnpackCodes(At(row, plane), width, kChunkRows, offset, &codes[done]);
    } else {
      std::array<uint64_t, kChunkRows> chunk;
      UnpackCodes(At(row - static_cast<int64_t>(skip), plane), width, kChunkRows, offset,
                  chunk.data());
      std::copy_n(&chunk[skip], count, &codes[done]);
    }
    done += count;
  }
}

void Planes::WriteChunk(int plane, int width, int64_t row, const uint64_t* codes) {
  Grow(row / static_cast<int64_t>(kBlockRows) + 1);
  PackChunk(codes, width, At(row, plane));
}

}  // namespace privsq
