#include "server/vault/view_mechanism.h"

#include <deque>
#include <vector>

#include "common/scan/scan.h"
#include "server/vault/relabel.h"
#include "server/vault/size_mechanism.h"
#include "server/vault/work_allowance.h"

namespace privsq {
namespace {

// For each row: to draw whether it is kept, and to mask or to add a column.
constexpr double kRowNanoseconds = 20;

Table Sample(const ViewPlan& plan, const Table& table, Random& random) {
  const NoiseAllowance allowance =
      AllowWork(kRowNanoseconds * static_cast<double>(table.capacity()));
  std::vector<uint8_t> keep(table.rows());
  for (uint8_t& kept : keep) kept = random.Word() >> (64 - ViewPlan::kRateBits) < plan.keep_rate();
  return table.Masked(keep);
}

Cells Labels(const KeyColumn& column, std::span<const KeyTotal> totals,
             const Labelling& labelling) {
  Cells labels{.ranks = std::vector<int64_t>(column.rows())};
  column.ForEach([&](int64_t row, uint64_t key) {
    const bool inside = labelling.first < labelling.end && key >= totals[labelling.first].key &&
                        key <= totals[labelling.end - 1].key;
    labels.ranks[row] = inside != labelling.outside;
  });
  return labels;
}

absl::StatusOr<Table> Relabel(const ViewPlan& plan, const Table& sample, Random& random) {
  const std::vector<uint8_t> positive = EvaluateCondition(sample, plan.program(), plan.positive());
  const std::vector<uint8_t> negative = EvaluateCondition(sample, plan.program(), plan.negative());
  std::deque<KeyColumn> columns;
  double nanoseconds = 2 * kRowNanoseconds * static_cast<double>(sample.capacity());
  for (const auto& [source, shapes] : plan.columns()) {
    const KeyColumn& column = columns.emplace_back(sample, plan.program(), source);
    nanoseconds += column.TotallingNanoseconds();
    for (const Shape shape : shapes)
      nanoseconds += column.most_keys() * LabellingNanoseconds(shape);
  }
  const NoiseAllowance allowance = AllowWork(nanoseconds);

  std::vector<int32_t> votes(positive.size());
  for (size_t row = 0; row < votes.size(); ++row) votes[row] = positive[row] - negative[row];
  std::deque<std::vector<KeyTotal>> totals;
  std::vector<Family> families;
  std::vector<const KeyColumn*> column_of_family;
  for (size_t i = 0; i < columns.size(); ++i) {
    totals.push_back(columns[i].Totals(votes));
    for (const Shape shape : plan.columns()[i].shapes) {
      families.push_back({shape, totals.back()});
      column_of_family.push_back(&columns[i]);
    }
  }
  const Labelling chosen = DrawLabelling(families, plan.rate(), random);
  return sample.WithColumn(
      plan.view().schema.fields.back(),
      Labels(*column_of_family[chosen.family], families[chosen.family].totals, chosen));
}

}  // namespace

absl::StatusOr<View> RunView(const ViewPlan& plan, const Table& table, Random& random) {
  PRIVSQ_ASSIGN_OR_RETURN(Table relabelled, Relabel(plan, Sample(plan, table, random), random));
  Dataset dataset = plan.view();
  // This also refuses if `random` has failed at any point.
  PRIVSQ_ASSIGN_OR_RETURN(dataset.size, RunSize(plan.size_plan(), relabelled, random));
  const Cost budget = dataset.guarantee.Cap() - plan.size_plan().cost();
  return View{std::move(relabelled), std::move(dataset), budget};
}

}  // namespace privsq
