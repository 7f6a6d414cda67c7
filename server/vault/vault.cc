#include "server/vault/vault.h"

#include "server/vault/frequent_mechanism.h"
#include "server/vault/quantile_mechanism.h"
#include "server/vault/query_mechanism.h"
#include "server/vault/select_mechanism.h"
#include "server/vault/size_mechanism.h"
#include "server/vault/view_mechanism.h"

namespace privsq {

absl::StatusOr<Vault> Vault::Open(const std::filesystem::path& table, Source source) {
  PRIVSQ_ASSIGN_OR_RETURN(Table opened, Table::Open(table));
  return Vault(std::move(opened), std::move(source));
}

template <typename Plan, typename Result>
absl::StatusOr<Result> Vault::Run(absl::StatusOr<Result> (*mechanism)(const Plan&, const Table&,
                                                                      Random&),
                                  Paid<Plan> paid, Random& random) const {
  PRIVSQ_ASSIGN_OR_RETURN(const std::unique_ptr<const Plan> plan, std::move(paid).Redeem(source_));
  absl::StatusOr<Result> result = mechanism(*plan, table_, random);
  PRIVSQ_RETURN_IF_ERROR(random.status());
  // An error from code that has seen rows is never passed on.
  if (!result.ok()) return absl::InternalError("the mechanism failed");
  return result;
}

absl::StatusOr<NoisySize> Vault::Release(Paid<SizePlan> paid, Random& random) const {
  return Run(RunSize, std::move(paid), random);
}

absl::StatusOr<QueryReply> Vault::Release(Paid<QueryPlan> paid, Random& random) const {
  return Run(RunQuery, std::move(paid), random);
}

absl::StatusOr<SelectReply> Vault::Release(Paid<SelectPlan> paid, Random& random) const {
  return Run(RunSelect, std::move(paid), random);
}

absl::StatusOr<QuantileReply> Vault::Release(Paid<QuantilePlan> paid, Random& random) const {
  return Run(RunQuantile, std::move(paid), random);
}

absl::StatusOr<FrequentReply> Vault::Release(Paid<FrequentPlan> paid, Random& random) const {
  return Run(RunFrequent, std::move(paid), random);
}

absl::StatusOr<Vault::OpenedView> Vault::OpenView(Paid<ViewPlan> paid, const std::string& job,
                                                  Random& random) const {
  PRIVSQ_ASSIGN_OR_RETURN(View view, Run(RunView, std::move(paid), random));
  Vault vault(std::move(view.table), {source_.dataset, source_.version, job});
  return OpenedView{std::make_shared<const Vault>(std::move(vault)), std::move(view.dataset),
                    view.budget};
}

}  // namespace privsq
