// Arithmetic on denormal doubles is many times slower on some processors, which would let an
// expression make the time of a scan depend on a row.
#pragma once

#include <cstdint>

#if defined(__SSE2__)
#include <xmmintrin.h>
#endif

namespace privsq::scan {

// While this lives, the thread reads and writes denormals as 0 and rounds to nearest.
class FlushDenormals {
 public:
  FlushDenormals() { Write(kFlushing); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() { Write(saved_); }

 private:
#if defined(__SSE2__)
  static constexpr uint64_t kFlushing = 0x9FC0;  // Flush to zero, denormals are zero, no traps.
  static uint64_t Read() { return _mm_getcsr(); }
  static void Write(uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
  static constexpr uint64_t kFlushing = 1 << 24;
  static uint64_t Read() {
    uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void Write(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#else
#error "Scans need a way to flush denormals on this processor."
#endif

  uint64_t saved_ = Read();
};

}  // namespace privsq::scan
