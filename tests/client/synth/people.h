// A generated table with every kind of column, and known relations between them.
#pragma once

#include <cmath>

#include "client/synth/adaptive.h"
#include "client/synth/rows.h"
#include "common/model/json.h"
#include "tests/support/status.h"

namespace privsq::testing {

inline constexpr Guarantee kAmple = {.epsilon = 100, .delta = 1e-9};

// Wages are 0 for those without a job, and the age is missing for a tenth. The bounds of `wage` and
// `born` are far too wide, and `height` has none.
inline Table People(int count) {
  const Schema schema = Must(ParseSchema(R"({"fields": [
    {"name": "job", "type": "string",
     "constraints": {"required": true, "enum": ["none", "<clerk>", "nurse", "pilot"]}},
    {"name": "wage", "type": "integer",
     "constraints": {"required": true, "minimum": 0, "maximum": 1000000000000}},
    {"name": "age", "type": "integer", "constraints": {"minimum": 0, "maximum": 110}},
    {"name": "height", "type": "number", "constraints": {"required": true}},
    {"name": "born", "type": "date",
     "constraints": {"required": true, "minimum": "1000-01-01", "maximum": "3000-01-01"}},
    {"name": "a<b", "type": "boolean", "constraints": {"required": true}},
    {"name": "planet", "type": "string", "constraints": {"required": true, "enum": ["Earth"]}},
    {"name": "remark", "type": "string"}]})"));
  synth::Dice dice(1);
  std::vector<std::vector<Value>> rows;
  for (int row = 0; row < count; ++row) {
    const auto job = static_cast<int64_t>(dice.Below(4));
    const auto age = static_cast<int64_t>(20 + dice.Below(50));
    const bool tall = dice.Uniform() < 0.5;
    const double height = (tall ? 1.7 : 1.5) + 0.1 * (dice.Uniform() + dice.Uniform());
    rows.push_back(
        {schema.fields[0].levels[job], job * static_cast<int64_t>(20'000 + dice.Below(5000)),
         dice.Uniform() < 0.1 ? Value() : Value(age), dice.Uniform() < 0.2 ? -99.9 : height,
         Date{static_cast<int32_t>(19'000 - 365 * age - dice.Below(365))}, tall,
         std::string("Earth"), std::string("hello")});
  }
  return Must(Table::FromRows(schema, rows));
}

inline double Share(const Release& release, const Expr& condition) {
  return Must(release.Answer({Count().Where(condition)}))[0][0] / release.size();
}

}  // namespace privsq::testing
