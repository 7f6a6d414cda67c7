#include "client/synth/model.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "client/synth/workload.h"

namespace privsq::synth {
namespace {

constexpr int kVersion = 1;
constexpr size_t kMostLevels = 16;
constexpr double kMostCells = 1e8;

absl::Status Require(bool holds, absl::string_view what) {
  return holds ? absl::OkStatus() : BadInput("the saved release is damaged: ", what);
}

Json ScopeToJson(const Scope& scope) {
  Json list = Json::array();
  for (const Axis axis : scope) list.push_back({axis.column, axis.level});
  return list;
}

Json ColumnToJson(const Coding& coding, const Ladder& ladder) {
  Json bins = Json::array(), levels = Json::array();
  for (const Bin& bin : coding.bins) {
    bins.push_back(Json::array());
    for (const Piece& piece : bin) bins.back().push_back({piece.first, piece.last, piece.weight});
  }
  for (int level = 0; level < ladder.finest(); ++level) {
    levels.push_back(std::vector(ladder.starts(level).begin(), ladder.starts(level).end() - 1));
  }
  return {{"bins", bins}, {"order", coding.index_of_code}, {"levels", levels}};
}

absl::StatusOr<Coding> CodingFromJson(const Field& field, const Json& json) {
  PRIVSQ_RETURN_IF_ERROR(Require(!field.open(), "a column is free text"));
  std::vector<Bin> bins;
  std::optional<int64_t> before;
  for (const Json& bin : json.at("bins")) {
    bins.emplace_back();
    for (const Json& entry : bin) {
      const Piece piece = {entry.at(0), entry.at(1), entry.at(2)};
      PRIVSQ_RETURN_IF_ERROR(Require(
          (before ? piece.first > *before : piece.first >= field.lowest_rank()) &&
              piece.first <= piece.last && piece.last <= field.highest_rank() && piece.weight > 0,
          "a column's bins do not rise within its bounds"));
      before = piece.last;
      bins.back().push_back(piece);
    }
    PRIVSQ_RETURN_IF_ERROR(Require(!bins.back().empty(), "a bin is empty"));
  }
  PRIVSQ_RETURN_IF_ERROR(Require(bins.empty() != NeedsBins(field), "a column has the wrong bins"));
  Coding coding = Coding::Of(field, std::move(bins));
  std::vector<int32_t> order = json.at("order"), sorted = order;
  if (!coding.ordered()) std::ranges::sort(sorted);
  PRIVSQ_RETURN_IF_ERROR(Require(sorted == coding.index_of_code && coding.codes() <= kMaxCodes,
                                 "a column's codes do not match its values"));
  coding.index_of_code = std::move(order);
  return coding;
}

absl::StatusOr<Ladder> LadderFromJson(int codes, const Json& json) {
  std::vector<std::vector<int32_t>> levels = json;
  bool nested = levels.size() < kMostLevels;
  for (size_t level = 0; nested && level < levels.size(); ++level) {
    const std::vector<int32_t>& starts = levels[level];
    nested = starts.size() > 1 && starts[0] == 0 && starts.back() < codes &&
             std::ranges::adjacent_find(starts, std::greater_equal()) == starts.end() &&
             (level == 0 || std::ranges::includes(starts, levels[level - 1]));
  }
  PRIVSQ_RETURN_IF_ERROR(Require(nested, "a column's resolutions are not nested"));
  return Ladder(codes, std::move(levels));
}

absl::StatusOr<Scope> ScopeFromJson(const Domain& domain, const Json& json, size_t cells) {
  Scope scope;
  for (const Json& entry : json) {
    const Axis axis = {entry.at(0), entry.at(1)};
    PRIVSQ_RETURN_IF_ERROR(Require(axis.column > (scope.empty() ? -1 : scope.back().column) &&
                                       axis.column < std::ssize(domain) && axis.level >= 0 &&
                                       axis.level <= domain[axis.column].finest(),
                                   "a table has an unknown axis"));
    scope.push_back(axis);
  }
  PRIVSQ_RETURN_IF_ERROR(
      Require(!scope.empty() && Cells(domain, scope) == static_cast<double>(cells),
              "a table has the wrong number of cells"));
  return scope;
}

// May throw the JSON library's exceptions.
absl::StatusOr<Model> Read(const Json& json) {
  if (json.at("version") != kVersion) {
    return BadInput("the release was saved in another format than version ", kVersion,
                    "; use the privsq that made it");
  }
  Model model = {.rows = json.at("rows"), .source = json.at("source"), .notes = json.at("notes")};
  PRIVSQ_ASSIGN_OR_RETURN(model.schema, SchemaFromJson(json.at("schema")));
  const std::vector<Field>& fields = model.schema.fields;
  PRIVSQ_RETURN_IF_ERROR(Require(model.rows >= 1 && model.rows < 1e15, "its size is impossible"));
  PRIVSQ_RETURN_IF_ERROR(Require(!fields.empty() && fields.size() <= kMostColumns &&
                                     json.at("columns").size() == fields.size(),
                                 "its columns do not match its schema"));
  for (size_t column = 0; column < fields.size(); ++column) {
    const Json& entry = json.at("columns").at(column);
    PRIVSQ_ASSIGN_OR_RETURN(model.codings.emplace_back(), CodingFromJson(fields[column], entry));
    PRIVSQ_ASSIGN_OR_RETURN(Ladder ladder,
                            LadderFromJson(model.codings.back().codes(), entry.at("levels")));
    model.domain.push_back(std::move(ladder));
  }
  Interactions interactions(model.domain);
  for (const Json& entry : json.at("factors")) {
    Factor& factor = model.factors.emplace_back(Factor{.logs = entry.at("logs")});
    PRIVSQ_ASSIGN_OR_RETURN(factor.scope,
                            ScopeFromJson(model.domain, entry.at("axes"), factor.logs.size()));
    interactions.Add(factor.scope);
  }
  PRIVSQ_RETURN_IF_ERROR(Require(interactions.CellsWith({}) <= kMostCells, "it is too large"));
  for (const Json& entry : json.at("measurements")) {
    Measurement& table = model.measurements.emplace_back(
        Measurement{.counts = entry.at("counts"), .noise = entry.at("noise")});
    PRIVSQ_ASSIGN_OR_RETURN(table.scope,
                            ScopeFromJson(model.domain, entry.at("axes"), table.counts.size()));
  }
  return model;
}

}  // namespace

Json ToJson(const Model& model) {
  Json columns = Json::array(), factors = Json::array(), measurements = Json::array();
  for (size_t column = 0; column < model.domain.size(); ++column) {
    columns.push_back(ColumnToJson(model.codings[column], model.domain[column]));
  }
  for (const Factor& factor : model.factors) {
    factors.push_back({{"axes", ScopeToJson(factor.scope)}, {"logs", factor.logs}});
  }
  for (const Measurement& table : model.measurements) {
    measurements.push_back(
        {{"axes", ScopeToJson(table.scope)}, {"noise", table.noise}, {"counts", table.counts}});
  }
  return {{"version", kVersion},
          {"source", model.source},
          {"notes", model.notes},
          {"rows", model.rows},
          {"schema", privsq::ToJson(model.schema)},
          {"columns", std::move(columns)},
          {"factors", std::move(factors)},
          {"measurements", std::move(measurements)}};
}

absl::StatusOr<Model> ModelFromJson(const Json& json) {
  try {
    return Read(json);
  } catch (const Json::exception& error) {
    return Require(false, error.what());
  }
}

}  // namespace privsq::synth
