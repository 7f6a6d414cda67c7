// How errors travel. Every fallible function returns absl::Status, and the code says who is at
// fault:
//
//   InvalidArgument, NotFound   a bad request or input; it costs nothing (exit status 2)
//   FailedPrecondition          not enough budget, and nothing else (exit status 3)
//   anything else               the service or the machine (exit status 1)
#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace privsq {

// An error for a bad request or input. The parts are joined as by absl::StrCat.
template <typename... Parts>
absl::Status BadInput(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

template <typename... Parts>
absl::Status NotEnoughBudget(const Parts&... parts) {
  return absl::FailedPreconditionError(absl::StrCat(parts...));
}

inline bool IsNotEnoughBudget(const absl::Status& status) {
  return absl::IsFailedPrecondition(status);
}

// The same error with `context` in front of its message.
inline absl::Status Within(absl::string_view context, const absl::Status& status) {
  return status.ok() ? status
                     : absl::Status(status.code(), absl::StrCat(context, ": ", status.message()));
}

// What a program exits with.
inline int ExitStatus(const absl::Status& status) {
  if (status.ok()) return 0;
  if (absl::IsInvalidArgument(status) || absl::IsNotFound(status)) return 2;
  return IsNotEnoughBudget(status) ? 3 : 1;
}

}  // namespace privsq

#define PRIVSQ_RETURN_IF_ERROR(expression)                                                    \
  do {                                                                                        \
    if (absl::Status privsq_status = (expression); !privsq_status.ok()) return privsq_status; \
  } while (false)

#define PRIVSQ_JOIN_INNER(a, b) a##b
#define PRIVSQ_JOIN(a, b) PRIVSQ_JOIN_INNER(a, b)
#define PRIVSQ_ASSIGN_OR_RETURN_INNER(result, target, ...) \
  auto result = (__VA_ARGS__);                             \
  if (!(result).ok()) return std::move(result).status();   \
  target = *std::move(result)

// PRIVSQ_ASSIGN_OR_RETURN(const int n, Parse(text));
#define PRIVSQ_ASSIGN_OR_RETURN(target, ...) \
  PRIVSQ_ASSIGN_OR_RETURN_INNER(PRIVSQ_JOIN(privsq_result_, __COUNTER__), target, __VA_ARGS__)
