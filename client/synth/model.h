// All that an adaptive release knows. Every part of it is public.
#pragma once

#include <string>
#include <vector>

#include "client/synth/coding.h"
#include "client/synth/fit.h"
#include "common/model/json.h"

namespace privsq::synth {

struct Model {
  Schema schema;  // Of the released columns.
  std::vector<Coding> codings;
  Domain domain;
  std::vector<Factor> factors;
  double rows = 0;
  std::vector<Measurement> measurements;
  std::string source;  // For people: the dataset, and what the release cost.
  std::vector<std::string> notes;
};

Json ToJson(const Model& model);
// Refuses a state that is damaged, or too large to draw from.
absl::StatusOr<Model> ModelFromJson(const Json& json);

}  // namespace privsq::synth
