// Which parts each operation takes. Expressions from files and from the wire may have any shape.
#pragma once

#include <optional>

#include "common/model/expr.h"
#include "common/model/status.h"

namespace privsq {

// Empty if `name` is no OpName.
std::optional<Op> OpNamed(absl::string_view name);

// Checks one node, not its arguments: that the operation exists, has the parts it needs and no
// others, holds only finite numbers and real dates, and is within the limits.
absl::Status CheckShape(const ExprNode& node);

}  // namespace privsq
