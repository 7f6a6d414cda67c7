// Assertions on absl::Status and absl::StatusOr.
#pragma once

#include <gtest/gtest.h>

#include <stdexcept>
#include <utility>

#include "absl/strings/match.h"
#include "common/model/status.h"

namespace privsq::testing {

inline const absl::Status& StatusOf(const absl::Status& status) { return status; }
template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// The value, or else the test fails here with the error.
template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}
inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

// EXPECT_TRUE(Fails(result, "words of the message")), as a bad input unless `code` says otherwise.
template <typename Result>
::testing::AssertionResult Fails(const Result& result, absl::string_view words,
                                 absl::StatusCode code = absl::StatusCode::kInvalidArgument) {
  const absl::Status& status = StatusOf(result);
  if (status.code() == code && absl::StrContains(status.message(), words))
    return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "got " << status;
}

}  // namespace privsq::testing
