// What the Parquet module exports. It alone links Apache Arrow, which is large, so programs load it
// only when they meet a Parquet file.
#pragma once

#include <cstddef>

extern "C" {

// The module's turn to speak: some CSV, or an error. The bytes last until its next call.
struct PrivsqParquetPiece {
  const char* bytes;
  size_t size;  // 0 at the end.
  bool failed;  // The bytes are a message.
  double done;  // The share of the rows that have been read.
};

struct PrivsqParquetModule {
  void* (*open)(int descriptor);
  PrivsqParquetPiece (*next)(void* reader);
  void (*close)(void* reader);
};

// The name of the module's PrivsqParquetModule, which holds this interface's version.
inline constexpr const char* kPrivsqParquetSymbol = "privsq_parquet_v1";
}
