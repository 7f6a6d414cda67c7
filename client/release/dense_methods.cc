#include "client/release/dense_methods.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/learn/rules/finite_learner.h"
#include "client/oracle/run.h"
#include "client/release/dense_release.h"
#include "client/release/iterative_releaser.h"
#include "client/release/table_releasers.h"
#include "common/model/limits.h"

namespace privsq {
namespace {

constexpr size_t kMostTables = 100'000;
// Every round of `from-learner` sends its class twice.
constexpr double kLargestClass = 50'000;

absl::StatusOr<std::vector<int>> ColumnsToRelease(const Schema& schema,
                                                  const ReleaseRequest& request,
                                                  std::vector<std::string>& notes) {
  std::vector<int> columns;
  for (const std::string& name : request.columns) {
    PRIVSQ_ASSIGN_OR_RETURN(const int column, schema.Find(name));
    if (!schema.fields[column].bounded()) {
      return BadInput("\"", name,
                      "\" cannot be released: the schema gives it no bounds or list of values");
    }
    if (std::ranges::find(columns, column) == columns.end()) columns.push_back(column);
  }
  if (!columns.empty()) return columns;
  std::vector<std::string> left_out;
  for (int column = 0; column < schema.fields.size(); ++column) {
    if (schema.fields[column].bounded()) {
      columns.push_back(column);
    } else {
      left_out.push_back(schema.fields[column].name);
    }
  }
  if (columns.empty())
    return BadInput("no column has bounds or a list of values, so none can be released");
  if (!left_out.empty()) {
    notes.push_back(
        "Left out, for lack of bounds or a list of values: " + absl::StrJoin(left_out, ", ") + ".");
  }
  return columns;
}

// Adds every way to extend `set` by `more` axes from `first` on, until there are too many.
void AddSubsets(AxisSet set, int more, int first, int axes, std::map<AxisSet, double>& tables) {
  if (more == 0) tables[set] = 1;
  for (int axis = first; more > 0 && axis + more <= axes && tables.size() <= kMostTables; ++axis) {
    if ((set >> axis & 1) == 0)
      AddSubsets(set | AxisSet{1} << axis, more - 1, axis + 1, axes, tables);
  }
}

// Releases on the coarse domain, where answering the class is quick, and then restores the parts.
class FromLearner final : public Releaser {
 public:
  FromLearner(DenseDomain domain, std::shared_ptr<const ConceptClass> concepts)
      : domain_(std::move(domain)),
        inner_(ReleaseFromLearner(std::make_shared<FiniteClassLearner>(std::move(concepts)),
                                  domain_.Coarse())) {}

  absl::StatusOr<Released> Run(Oracle& oracle, const Aim& aim) const override {
    PRIVSQ_ASSIGN_OR_RETURN(Released released, inner_.Run(oracle, aim));
    const auto& coarse = static_cast<const DenseRelease&>(*released.release);
    released.release =
        std::make_shared<DenseRelease>(domain_, coarse.distribution(), coarse.size());
    return released;
  }
  absl::StatusOr<Cost> Price(Oracle& oracle, const Aim& aim) const override {
    return inner_.Price(oracle, aim);
  }

 private:
  DenseDomain domain_;
  IterativeReleaser inner_;
};

absl::StatusOr<std::unique_ptr<Releaser>> ReleaserFor(const Schema& schema, const Binning& binning,
                                                      const ReleaseRequest& request) {
  PRIVSQ_ASSIGN_OR_RETURN(DenseDomain domain, DenseDomain::Create(schema, binning));
  if (request.learner != nullptr) {
    return std::make_unique<IterativeReleaser>(
        ReleaseFromLearner(request.learner, std::move(domain)));
  }
  PRIVSQ_ASSIGN_OR_RETURN(auto tables, TablesOf(domain, request));
  if (request.method != "from-learner") {
    DenseWorkload workload{std::move(domain), std::move(tables), request.progress};
    if (request.method == "mw") return std::make_unique<MwReleaser>(std::move(workload));
    return std::make_unique<MwemReleaser>(std::move(workload));
  }
  int width = 0;
  for (const auto& [set, weight] : tables) width = std::max(width, std::popcount(set));
  auto concepts = std::make_shared<Conjunctions>(schema, ColumnTests(schema, binning), width);
  if (concepts->ListSize() > kLargestClass ||
      std::ldexp(concepts->ListSize(), width) > limits::kCells) {
    return BadInput(
        "these columns have too many conjunctions of ", width,
        " tests for `from-learner`; use `adaptive` or `mwem`, a smaller way, or fewer columns");
  }
  return std::make_unique<FromLearner>(std::move(domain), std::move(concepts));
}

}  // namespace

absl::StatusOr<std::map<AxisSet, double>> TablesOf(const DenseDomain& domain,
                                                   const ReleaseRequest& request) {
  std::map<AxisSet, double> tables;
  for (const WeightedTable& table : request.tables) {
    const absl::StatusOr<AxisSet> set = domain.AxesOf(table.columns);
    if (!set.ok()) return Within("a table of the workload", set.status());
    if (*set == 0 || !(table.weight > 0 && std::isfinite(table.weight))) {
      return BadInput("a table of the workload needs a column, and a finite weight above 0");
    }
    tables[*set] += table.weight;
  }
  if (tables.empty()) {
    if (request.way < 1) return BadInput("the way must be at least 1, not ", request.way);
    AxisSet target = 0;
    if (!request.target.empty()) {
      const absl::StatusOr<AxisSet> found = domain.AxesOf(std::vector{request.target});
      if (!found.ok()) return Within("the target", found.status());
      target = *found;
    }
    const auto axes = static_cast<int>(domain.shape().size());
    AddSubsets(target, std::min(request.way, axes) - std::popcount(target), 0, axes, tables);
  }
  size_t cells = 0;
  for (const auto& [set, weight] : tables) cells += CellsOf(domain.shape(), set);
  if (tables.size() > kMostTables || cells > limits::kCells / 2) {
    return BadInput("the workload has more than ", kMostTables, " tables or ", limits::kCells / 2,
                    " cells; use a smaller way, or fewer columns");
  }
  return tables;
}

absl::StatusOr<ReleaseResult> ReleaseByWeights(Oracle& oracle, const ReleaseRequest& request) {
  const Dataset dataset = oracle.dataset();
  const Schema& schema = dataset.schema;
  ReleaseResult result;
  PRIVSQ_ASSIGN_OR_RETURN(const Aim aim, Aim::Of(request.spend, dataset.guarantee));
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<int> columns,
                          ColumnsToRelease(schema, request, result.notes));
  const bool from_learner = request.method == "from-learner";
  PRIVSQ_ASSIGN_OR_RETURN(Binning binning, DenseDomain::Plan(schema, columns, from_learner ? 8 : 32,
                                                             request.memory_bytes / sizeof(float)));
  // Measuring moves the bins' edges and nothing else, so every refusal comes before any charge.
  PRIVSQ_ASSIGN_OR_RETURN(std::unique_ptr<Releaser> releaser,
                          ReleaserFor(schema, binning, request));
  const Aim rest = aim.Part(1 - binning.share());

  Released released;
  const auto price = [&]() -> absl::StatusOr<Cost> {
    PRIVSQ_ASSIGN_OR_RETURN(const Cost bins, binning.Price(oracle, aim));
    PRIVSQ_ASSIGN_OR_RETURN(const Cost run, releaser->Price(oracle, rest));
    return bins + run;
  };
  const auto run = [&](Oracle& job) -> absl::Status {
    PRIVSQ_RETURN_IF_ERROR(binning.Measure(job, aim));
    PRIVSQ_ASSIGN_OR_RETURN(releaser, ReleaserFor(schema, binning, request));
    PRIVSQ_ASSIGN_OR_RETURN(released, releaser->Run(job, rest));
    return absl::OkStatus();
  };
  PRIVSQ_ASSIGN_OR_RETURN(
      const CloseJobReply paid,
      RunAsJob(oracle, aim,
               {"release " + request.method, request.quote_only, request.run_id, request.progress},
               price, run));
  result.cost = paid.cost;
  result.remaining = paid.remaining;
  result.release = released.release;

  if (!request.quote_only && released.error < 1) {
    result.notes.push_back(
        absl::StrFormat("With %g%% confidence, every %s is within %.2g of its share of the rows.",
                        100 * request.spend.confidence,
                        request.learner != nullptr ? "concept of the learner's class"
                        : from_learner             ? "conjunction as wide as the workload's tables"
                                                   : "cell of the workload's tables",
                        RoundedUp(released.error)));
  }
  if (IsTooSmall(dataset, aim)) {
    result.notes.emplace_back(
        "The table is too small for this budget to be of use: the release is mostly noise.");
  } else if (!request.quote_only && released.error >= 1) {
    result.notes.emplace_back(
        "The table is too small for this budget to promise anything about the release's error.");
  }
  return result;
}

}  // namespace privsq
