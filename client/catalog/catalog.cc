// The built-in learners and release methods, by name.

#include <algorithm>

#include "absl/strings/str_join.h"
#include "client/catalog/rule_learners.h"
#include "client/fit/learners.h"
#include "client/private_learn/private_learn.h"
#include "client/release/dense_methods.h"
#include "client/synth/adaptive.h"
#include "common/model/printable.h"
#include "common/model/program.h"

namespace privsq {
namespace {

struct LearnerEntry {
  const char* name;
  absl::StatusOr<LearnResult> (*learn)(Oracle&, const LearnRequest&);
  bool takes_public_points = false;
};

constexpr LearnerEntry kLearners[] = {{"conjunction", LearnRule},
                                      {"disjunction", LearnRule},
                                      {"parity", LearnRule},
                                      {"stump", LearnRule},
                                      {"decision-list", LearnRule},
                                      {"point", LearnPoint, true},
                                      {"threshold", LearnThreshold, true},
                                      {"logistic", LearnLogistic},
                                      {"linear", LearnLinear},
                                      {"boosted", LearnBoosted}};

struct MethodEntry {
  const char* name;
  absl::StatusOr<ReleaseResult> (*release)(Oracle&, const ReleaseRequest&);
};

constexpr MethodEntry kMethods[] = {{"adaptive", ReleaseAdaptive},
                                    {"mw", ReleaseByWeights},
                                    {"mwem", ReleaseByWeights},
                                    {"from-learner", ReleaseByWeights}};

template <typename Entries>
std::vector<std::string> NamesOf(const Entries& entries) {
  std::vector<std::string> names;
  for (const auto& entry : entries) names.emplace_back(entry.name);
  return names;
}

// A number that can only be 0 or 1 is a condition to everything but a regression.
Expr AsLabel(const Schema& schema, const LearnRequest& request) {
  const absl::StatusOr<ExprType> type = TypeOf(schema, request.label);
  const bool bit = type.ok() && type->type == Type::kInteger && type->low == 0 && type->high == 1;
  return bit && request.learner != "linear" ? request.label == 1 : request.label;
}

}  // namespace

std::vector<std::string> LearnerNames() { return NamesOf(kLearners); }
std::vector<std::string> ReleaseMethodNames() { return NamesOf(kMethods); }

absl::StatusOr<LearnResult> Learn(Oracle& oracle, const LearnRequest& request) {
  const auto* entry = std::ranges::find(kLearners, request.learner, &LearnerEntry::name);
  if (entry == std::end(kLearners)) {
    return BadInput("there is no learner ", Quoted(request.learner), "; the learners are ",
                    absl::StrJoin(LearnerNames(), ", "));
  }
  if (request.public_points && !entry->takes_public_points) {
    return BadInput("only the point and threshold learners use public points");
  }
  LearnRequest plain = request;
  plain.label = AsLabel(oracle.dataset().schema, request);
  return request.semi_supervised ? LearnSemiSupervised(oracle, plain, Learn)
                                 : entry->learn(oracle, plain);
}

absl::StatusOr<ReleaseResult> MakeRelease(Oracle& oracle, const ReleaseRequest& request) {
  const auto* entry = std::ranges::find(kMethods, request.method, &MethodEntry::name);
  if (entry == std::end(kMethods)) {
    return BadInput("there is no release method ", Quoted(request.method), "; the methods are ",
                    absl::StrJoin(ReleaseMethodNames(), ", "));
  }
  if (request.learner != nullptr && request.method != "from-learner") {
    return BadInput("only the from-learner method takes a learner");
  }
  return entry->release(oracle, request);
}

}  // namespace privsq
