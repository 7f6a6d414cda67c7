// Streams that unpack other streams.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "common/load/bytes.h"

namespace privsq {

std::unique_ptr<ByteStream> Gunzipped(std::unique_ptr<ByteStream> packed);

// From `encoding` to UTF-8.
absl::StatusOr<std::unique_ptr<ByteStream>> Transcoded(std::unique_ptr<ByteStream> text,
                                                       const std::string& encoding);

// A Parquet file as CSV with a header. Keeps `position` at about how far into the file it is.
absl::StatusOr<std::unique_ptr<ByteStream>> ParquetAsCsv(int descriptor, int64_t size,
                                                         int64_t& position);

}  // namespace privsq
