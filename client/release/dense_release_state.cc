// The saved form of a DenseRelease.

#include <cmath>

#include "client/release/dense_release.h"
#include "nlohmann/json.hpp"

namespace privsq {
namespace {

constexpr double kLargestLogFactor = 1e9;

// Throws where a key is absent or of another type.
absl::StatusOr<std::shared_ptr<const Release>> Read(const Json& state) {
  PRIVSQ_ASSIGN_OR_RETURN(Schema schema, SchemaFromJson(state.at("schema")));
  std::vector<DenseAxis> axes;
  for (const Json& axis : state.at("axes")) {
    axes.push_back({axis.at("starts").get<std::vector<int64_t>>(),
                    axis.at("groups").get<std::vector<int32_t>>(),
                    axis.at("shares").get<std::vector<double>>()});
  }
  PRIVSQ_ASSIGN_OR_RETURN(DenseDomain domain,
                          DenseDomain::Create(std::move(schema), std::move(axes)));
  DenseDistribution::LogFactors factors;
  for (const Json& factor : state.at("factors")) {
    PRIVSQ_ASSIGN_OR_RETURN(const AxisSet set,
                            domain.AxesOf(factor.at("columns").get<std::vector<std::string>>()));
    const std::vector<double>& logs = factors[set] = factor.at("logs").get<std::vector<double>>();
    if (logs.size() != CellsOf(domain.shape(), set) || std::ranges::any_of(logs, [](double entry) {
          return std::abs(entry) > kLargestLogFactor;
        })) {
      return BadInput("a factor does not fit its columns");
    }
  }
  const auto size = state.at("size").get<double>();
  if (size < 0) return BadInput("its size is negative");
  auto distribution = std::make_shared<const DenseDistribution>(domain.shape(), std::move(factors));
  return std::make_shared<const DenseRelease>(std::move(domain), std::move(distribution), size);
}

}  // namespace

Json DenseRelease::State() const {
  Json axes = Json::array();
  for (const DenseAxis& axis : domain_.axes()) {
    axes.push_back({{"starts", axis.starts}, {"groups", axis.groups}, {"shares", axis.shares}});
  }
  Json factors = Json::array();
  for (const auto& [set, logs] : distribution_->log_factors()) {
    std::vector<std::string> columns;
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      if ((set >> axis & 1) != 0) columns.push_back(schema().fields[axis].name);
    }
    factors.push_back({{"columns", columns}, {"logs", logs}});
  }
  return {{"schema", ToJson(schema())}, {"size", size_}, {"axes", axes}, {"factors", factors}};
}

absl::StatusOr<std::shared_ptr<const Release>> DenseRelease::FromState(const Json& state) {
  try {
    return Read(state);
  } catch (const Json::exception& error) {
    return BadInput("it is damaged: ", error.what());
  }
}

}  // namespace privsq
