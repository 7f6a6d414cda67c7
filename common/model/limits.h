// The stated limits of a schema and of one request. Anything past them is refused at no charge.
#pragma once

#include <cstddef>
#include <cstdint>

namespace privsq::limits {

inline constexpr size_t kColumns = 4096;
inline constexpr size_t kLevels = size_t{1} << 20;  // Of one enum, one key or one IN list.
inline constexpr size_t kTextBytes = 4096;          // Of one string value.
inline constexpr int64_t kRows = int64_t{1} << 32;
inline constexpr int64_t kRowsPerPerson = 1 << 16;

inline constexpr size_t kStatistics = 1'000'000;   // Or candidates, in one request.
inline constexpr size_t kCells = size_t{1} << 24;  // Over all statistics of one request.
inline constexpr size_t kKeys = 32;                // Of one statistic or lookup.
inline constexpr int kDepth = 200;                 // Of one expression.
inline constexpr size_t kNodes = 4'000'000;        // Distinct sub-expressions in one request.
inline constexpr size_t kMessageBytes = size_t{256} << 20;
inline constexpr size_t kRequestIdBytes = 128;

}  // namespace privsq::limits
