#include "client/private_learn/private_learn.h"

#include <algorithm>
#include <utility>

#include "client/learn/setup.h"
#include "client/private_learn/choose_method.h"
#include "client/private_learn/cover.h"
#include "client/private_learn/points.h"
#include "client/private_learn/thresholds.h"

namespace privsq {
namespace {

struct Kind {
  UsableColumns usable;
  std::vector<Method (*)(const std::string&, const Examples&)> methods;
  absl::StatusOr<Method> (*covered)(const Field&, const Examples&, const Table&);
};

absl::StatusOr<LearnResult> LearnKind(Oracle& oracle, const LearnRequest& request,
                                      const Kind& kind) {
  PRIVSQ_ASSIGN_OR_RETURN(Model model, StartModel(oracle.dataset(), request));
  std::vector<std::string> notes;
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<int> columns,
                          ChooseFeatures(model.schema, request, notes, kind.usable));
  if (columns.size() > 1) {
    notes.push_back(absl::StrCat("The budget is divided among ", columns.size(),
                                 " columns. Naming one feature needs far fewer rows."));
  }
  const Examples examples{request.label, request.filter};
  std::vector<Method> methods;
  for (size_t i = 0; i < (request.public_points ? 1 : kind.methods.size()); ++i) {
    std::vector<Method> on_each;
    for (const int column : columns) {
      const Field& field = model.schema.fields[column];
      if (request.public_points) {
        PRIVSQ_ASSIGN_OR_RETURN(on_each.emplace_back(),
                                kind.covered(field, examples, *request.public_points));
      } else {
        on_each.push_back(kind.methods[i](field.name, examples));
      }
    }
    methods.push_back(BestOf(std::move(on_each), examples));
  }
  return LearnByBestMethod(oracle, request, std::move(methods), std::move(model), std::move(notes));
}

}  // namespace

absl::StatusOr<LearnResult> LearnPoint(Oracle& oracle, const LearnRequest& request) {
  return LearnKind(oracle, request,
                   {UsableColumns::kAny, {ProperPoint, StablePoint, ImproperPoint}, CoveredPoint});
}

absl::StatusOr<LearnResult> LearnThreshold(Oracle& oracle, const LearnRequest& request) {
  // Open strings have an order too. They are features if they are named, or if nothing else is.
  const Schema& schema = oracle.dataset().schema;
  std::vector<std::string> unused;
  LearnRequest named = request;
  UsableColumns usable = UsableColumns::kOrdered;
  if (!ChooseFeatures(schema, request, unused, usable).ok()) {
    PRIVSQ_ASSIGN_OR_RETURN(std::vector<int> columns,
                            ChooseFeatures(schema, request, unused, UsableColumns::kAny));
    const size_t listed = std::erase_if(columns, [&](int i) { return schema.fields[i].listed(); });
    if (!columns.empty() && (listed == 0 || request.features.empty())) {
      usable = UsableColumns::kAny;
      named.features.clear();
      for (const int column : columns) named.features.push_back(schema.fields[column].name);
    }
  }
  return LearnKind(oracle, named,
                   {usable, {ExponentialThreshold, PrefixThreshold}, CoveredThreshold});
}

}  // namespace privsq
