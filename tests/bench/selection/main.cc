// Times each extended mechanism on two tables of one size: one whose rows are all alike, and one
// whose rows all differ. Where the allowances suffice, the two times are equal.
//
//   selection_bench ROWS      prints case;seconds;seconds
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>

#include "server/vault/frequent_mechanism.h"
#include "server/vault/quantile_mechanism.h"
#include "server/vault/select_mechanism.h"
#include "server/vault/view_mechanism.h"

namespace privsq {
namespace {

constexpr int kSmallColumns = 50;

template <typename T>
T Must(absl::StatusOr<T> result) {
  if (result.ok()) return *std::move(result);
  std::fprintf(stderr, "%s\n", result.status().ToString().c_str());
  std::exit(1);
}

Expr Small(int i) { return Col(absl::StrCat("c", i)); }

Table Generate(int64_t rows, bool varied) {
  const auto integers = [](std::string name, int64_t last) {
    return Field{name, Type::kInteger, true, int64_t{0}, last};
  };
  Schema schema{.fields = {{.name = "key"},
                           integers("wide", INT64_MAX),
                           integers("age", 127),
                           integers("a", 1023),
                           integers("b", 1023)}};
  for (int i = 0; i < kSmallColumns; ++i)
    schema.fields.push_back(integers(absl::StrCat("c", i), 1));
  std::mt19937_64 word(1);
  std::vector<Cells> columns(schema.fields.size());
  for (int64_t row = 0; row < rows; ++row)
    columns[0].texts.push_back(absl::StrCat("user-", varied ? word() : 0));
  for (size_t i = 1; i < columns.size(); ++i) {
    const int64_t mask = varied ? schema.fields[i].highest_rank() : 0;
    for (int64_t row = 0; row < rows; ++row)
      columns[i].ranks.push_back(static_cast<int64_t>(word()) & mask);
  }
  return Must(Table::FromColumns(schema, columns));
}

class Timer {
 public:
  explicit Timer(int64_t rows)
      : tables_{Generate(rows, false), Generate(rows, true)},
        dataset_{.schema = tables_[0].schema(),
                 .guarantee = {.epsilon = 10, .delta = 1e-9},
                 .size = {static_cast<double>(rows), 1}} {}

  // Planning is timed too. Each figure is the least of three.
  template <typename Plan, typename Reply, typename Request>
  void Time(const char* name, absl::StatusOr<Reply> (*run)(const Plan&, const Table&, Random&),
            const Request& request) const {
    double least[2] = {1e9, 1e9};
    for (int i = 0; i < 6; ++i) {
      const auto start = std::chrono::steady_clock::now();
      SecureRandom random;
      Must(run(Must(Plan::Create(dataset_, request)), tables_[i % 2], random));
      const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
      least[i % 2] = std::min(least[i % 2], took.count());
    }
    std::printf("%s;%f;%f\n", name, least[0], least[1]);
  }

 private:
  Table tables_[2];
  Dataset dataset_;
};

void Measure(int64_t rows) {
  const Timer timer(rows);
  const Spend spend = Spend::Epsilon(1);
  const Statistic votes = Sum(2 * Small(0) - 1);

  timer.Time("Select 10 of 1,048,576 cells", RunSelect,
             SelectRequest{
                 .candidates = {{Count().By(Col("a")).By(Col("b"))}}, .picks = 10, .spend = spend});
  SelectRequest tables{.picks = 4, .spend = spend};
  for (int i = 0; i < kSmallColumns; ++i) {
    for (int j = 0; j < i; ++j) {
      for (int k = 0; k < j; ++k) {
        tables.candidates.push_back({Count().By(Small(i)).By(Small(j)).By(Small(k)),
                                     Candidates::Score::kTableGap,
                                     std::vector<double>(8, static_cast<double>(rows) / 8)});
      }
    }
  }
  timer.Time("Select 4 of 19,600 three-way tables", RunSelect, tables);
  timer.Time("Select a 63-bit threshold", RunSelect,
             SelectRequest{.values = {{"wide", votes, ValueCandidates::Rows::kEitherSide}},
                           .spend = spend});
  timer.Time("Select a string", RunSelect,
             SelectRequest{.values = {{"key", votes}}, .spend = spend});

  std::vector<double> percentiles;
  for (int i = 1; i < 100; ++i) percentiles.push_back(i / 100.0);
  const auto quantiles = [&](const char* name, QuantileRequest request) {
    request.spend = spend;
    timer.Time(name, RunQuantile, request);
  };
  quantiles("Median of ages", {.value = Col("age"), .ranks = {0.5}});
  quantiles("Median of ages in 1,024 groups",
            {.value = Col("age"), .keys = {Col("a")}, .ranks = {0.5}});
  quantiles("Median of 63-bit integers", {.value = Col("wide"), .ranks = {0.5}});
  quantiles("The same in 1,024 groups", {.value = Col("wide"), .keys = {Col("a")}, .ranks = {0.5}});
  quantiles("99 percentiles of 63-bit integers", {.value = Col("wide"), .ranks = percentiles});
  quantiles("Median of a ratio", {.value = Col("a") / (Col("b") + 1), .ranks = {0.5}});
  quantiles("Median of strings, exponential",
            {.value = Col("key"), .ranks = {0.5}, .method = QuantileRequest::Method::kExponential});
  quantiles("Median of strings, prefix", {.value = Col("key"), .ranks = {0.5}});
  quantiles("Interior point of strings, prefix", {.value = Col("key")});

  timer.Time("Frequent strings", RunFrequent, FrequentRequest{.column = "key", .spend = spend});
  timer.Time(
      "Clear winner of 63-bit integers", RunFrequent,
      FrequentRequest{.column = "wide", .mode = FrequentRequest::Mode::kWinner, .spend = spend});
  for (const auto& [name, concepts] :
       {std::pair{"View by a threshold", RelabelledView::Concepts::kThresholds},
        {"View by an interval", RelabelledView::Concepts::kIntervals}}) {
    timer.Time(
        name, RunView,
        OpenJobRequest{.budget = {2 * kLossUnits}, .view = {{concepts, {"wide"}, Small(0) == 1}}});
  }
}

}  // namespace
}  // namespace privsq

int main(int argc, char** argv) { privsq::Measure(argc > 1 ? std::atoll(argv[1]) : 1'000'000); }
