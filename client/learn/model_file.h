// Models as versioned JSON.
#pragma once

#include <filesystem>
#include <string>

#include "client/learn/model.h"
#include "common/model/json.h"

namespace privsq {

// What people read of a model: its rule, guarantee, coefficients and effects.
Json ModelSummary(const Model& model);

// The summary, and all that predicting needs.
std::string ModelToText(const Model& model);
// Checks that the outputs fit the schema and the task.
absl::StatusOr<Model> ModelFromText(absl::string_view text);

absl::Status SaveModel(const Model& model, const std::filesystem::path& path);
absl::StatusOr<Model> LoadModel(const std::filesystem::path& path);

}  // namespace privsq
