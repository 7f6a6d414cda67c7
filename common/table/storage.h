// What a Table holds. Only common/table and common/scan look inside.
#pragma once

#include <memory>
#include <vector>

#include "common/table/column.h"
#include "common/table/table.h"

namespace privsq {

struct Table::Storage {
  std::shared_ptr<const Schema> schema;
  std::vector<std::shared_ptr<const Column>> columns;
  // One plane, set for the rows that count: not those past the end, nor those a mask hides.
  std::shared_ptr<const Planes> live;
  int64_t rows = 0;
  int64_t capacity = 0;
  bool masked = false;
};

// The `live` plane of `rows` rows of which none is hidden.
std::shared_ptr<const Planes> AllLive(int64_t rows);

}  // namespace privsq
