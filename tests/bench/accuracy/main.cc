// The measurements behind accuracy.py, on generated tables. Prints one JSON object a line.
//
//   accuracy_driver errors RUNS | planning ROWS | samplers | timing
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <optional>
#include <random>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/scan/scan.h"
#include "common/wire/wire.h"
#include "server/noise/allowance.h"
#include "server/noise/samplers.h"
#include "server/vault/query_mechanism.h"
#include "server/vault/size_mechanism.h"

namespace privsq {
namespace {

using Batch = std::vector<Statistic>;
using Clock = std::chrono::steady_clock;

template <typename Work>
double Seconds(Work work) {
  const Clock::time_point start = Clock::now();
  work();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

template <typename Work>
double MedianSeconds(int runs, Work work) {
  std::vector<double> times(runs);
  for (double& time : times) time = Seconds(work);
  std::sort(times.begin(), times.end());
  return times[runs / 2];
}

Expr Column(int index) { return Col(absl::StrCat("c", index)); }

// Uniform integers. Column i has sizes[i] values.
Table Generate(const std::vector<int64_t>& sizes, int64_t rows) {
  Schema schema;
  for (const int64_t size : sizes) {
    schema.fields.push_back(
        {absl::StrCat("c", schema.fields.size()), Type::kInteger, true, int64_t{0}, size - 1});
  }
  std::minstd_rand rng(1);
  TableBuilder builder(schema);
  std::vector<Cells> columns(sizes.size());
  for (int64_t done = 0; done < rows; done += 1 << 16) {
    for (size_t column = 0; column < sizes.size(); ++column) {
      columns[column].ranks.resize(std::min<int64_t>(1 << 16, rows - done));
      for (int64_t& rank : columns[column].ranks) rank = (rng() * sizes[column]) >> 31;
    }
    if (!builder.Append(columns).ok()) std::abort();
  }
  return std::move(builder).Finish();
}

Dataset Open(const Table& table, bool pure, Random& random) {
  Dataset dataset = {.schema = table.schema(), .guarantee = {1, pure ? 0 : 1e-9}};
  dataset.size = RunSize(SizePlan::Create(dataset).value(), table, random).value();
  return dataset;
}

Batch Prefixes(int column, int count) {
  Batch batch;
  for (int i = 0; i < count; ++i) batch.push_back(Count().Where(Column(column) <= i));
  return batch;
}

void Errors(int runs) {
  std::vector<int64_t> sizes(16, 2);
  sizes.push_back(1024);
  const Table table = Generate(sizes, 1'000'000);
  Batch counts;
  Batch tables;
  for (int i = 0; i < 16; ++i) {
    for (int j = 0; j < i; ++j) {
      for (int k = 0; k < j; ++k) {
        tables.push_back(Count().By(Column(k)).By(Column(j)).By(Column(i)));
        // No two of these are disjoint.
        for (const int value : {0, 1}) {
          counts.push_back(Count().Where(Column(i) == value || Column(j) == 1 || Column(k) == 1));
        }
      }
    }
  }
  counts.resize(1000);

  SecureRandom random;
  for (const bool pure : {false, true}) {
    const Dataset dataset = Open(table, pure, random);
    for (const auto& [job, batch] :
         {std::pair("counts", counts), {"tables", tables}, {"cdf", Prefixes(16, 1024)}}) {
      const QueryPlan plan = QueryPlan::Create(dataset, {batch, Spend::Tolerance(0.001)}).value();
      Program program(table.schema());
      const auto truth = Scan(table, program, program.AddStatistics(batch).value());
      std::vector<double> worst(runs, 0);
      double squares = 0;
      double cells = 0;
      for (double& largest : worst) {
        const QueryReply reply = RunQuery(plan, table, random).value();
        for (size_t i = 0; i < truth.size(); ++i) {
          for (size_t cell = 0; cell < truth[i].size(); ++cell, ++cells) {
            const double error = reply.answers[i].values[cell] - truth[i][cell];
            largest = std::max(largest, std::abs(error));
            squares += error * error;
          }
        }
      }
      const Receipt receipt = plan.Quote().receipt;
      absl::PrintF(R"({"job": "%s", "pure": %d, "strategy": "%s", "cost": %g, "independent": %g, )"
                   R"("rms": %g, "worst": [%s]})"
                   "\n",
                   job, pure, receipt.strategy, receipt.cost.real_loss(),
                   receipt.independent_cost.real_loss(), std::sqrt(squares / cells),
                   absl::StrJoin(worst, ","));
    }
  }
}

void Planning(int64_t rows) {
  const std::vector<int64_t> sizes = {2, 2, 3, 5, 6, 7, 9, 12, 15, 16, 20, 24, 32, 42, 200'000};
  const Table table = Generate(sizes, rows);
  std::mt19937 rng(2);
  const auto counts = [&](int size) {
    Batch batch;
    std::vector<int> columns(sizes.size() - 1);
    std::iota(columns.begin(), columns.end(), 0);
    while (batch.size() < size) {
      std::shuffle(columns.begin(), columns.end(), rng);
      const auto value = [&](int i) { return rng() % sizes[columns[i]]; };
      batch.push_back(Count().Where(Column(columns[0]) == value(0) &&
                                    Column(columns[1]) <= value(1) &&
                                    Column(columns[2]) >= value(2)));
    }
    return batch;
  };
  SecureRandom random;
  for (const bool pure : {false, true}) {
    const Dataset dataset = Open(table, pure, random);
    for (const int size : {1, 1000, 10'000, 200'000}) {
      for (const auto& [job, batch] :
           {std::pair("counts", counts(size)), {"cdf", Prefixes(14, size)}}) {
        // As the server gets it: on the wire, equal sub-expressions become one.
        v1::QueryRequest sent;
        ToProto(QueryRequest{batch, Spend::Tolerance(0.001)}, &sent);
        const QueryRequest request = FromProto(sent).value();
        std::optional<QueryPlan> plan;
        const int runs = size == 1 ? 1001 : size <= 10'000 ? 5 : 1;
        const double lowering = MedianSeconds(
            runs, [&] { Program(dataset.schema).AddStatistics(request.statistics).value(); });
        const double planning =
            MedianSeconds(runs, [&] { plan = QueryPlan::Create(dataset, request).value(); });
        const double running =
            size == 10'000 ? MedianSeconds(3, [&] { RunQuery(*plan, table, random).value(); }) : 0;

        absl::PrintF(R"({"job": "%s", "pure": %d, "size": %d, "lowering": %g, "planning": %g, )"
                     R"("running": %g})"
                     "\n",
                     job, pure, size, lowering, planning, running);
      }
    }
  }
}

void Samplers() {
  constexpr int kDraws = 1'000'000;
  SecureRandom random;
  for (const auto& [name, draw] :
       {std::pair("gaussian", &DiscreteGaussian), {"laplace", &DiscreteLaplace}}) {
    for (const int bits : {32, 80}) {
      const NoiseScale scale = {absl::uint128(3) << bits};
      const double seconds = Seconds([&, draw = draw] {
        for (int i = 0; i < kDraws; ++i) draw(scale, random);
      });
      absl::PrintF(R"({"noise": "%s", "bits": %d, "rate": %g})"
                   "\n",
                   name, bits, kDraws / seconds);
    }
  }
}

// How well the time of one draw tells a large draw from a small one: the chance that the larger
// takes longer, which is 1/2 if it tells nothing.
void Timing() {
  constexpr int kDraws = 100'000;
  constexpr int64_t kSigma = int64_t{1} << 32;
  const double allowance = std::chrono::duration<double>(NoiseAllowance::For(1)).count();
  for (const bool padded : {false, true}) {
    std::vector<double> small;
    std::vector<double> large;
    int overruns = 0;
    SecureRandom random;
    for (int i = 0; i < kDraws; ++i) {
      absl::int128 noise;
      const double seconds = Seconds([&] {
        std::optional<NoiseAllowance> padding;
        if (padded) padding.emplace(1);
        overruns += Seconds([&] { noise = DiscreteGaussian({kSigma}, random); }) > allowance;
      });
      (-kSigma < noise && noise < kSigma ? small : large).push_back(seconds);
    }
    std::sort(small.begin(), small.end());
    double wins = 0;
    for (const double seconds : large) {
      const auto [first, end] = std::equal_range(small.begin(), small.end(), seconds);
      wins += static_cast<double>((first - small.begin()) + (end - small.begin())) / 2;
    }
    absl::PrintF(R"({"padded": %d, "auc": %g, "allowance": %g, "overruns": %g})"
                 "\n",
                 padded, wins / small.size() / large.size(), allowance, 1.0 * overruns / kDraws);
  }
}

}  // namespace
}  // namespace privsq

int main(int argc, char** argv) {
  const std::string part = argc > 1 ? argv[1] : "";
  if (part == "errors" && argc == 3) {
    privsq::Errors(std::stoi(argv[2]));
  } else if (part == "planning" && argc == 3) {
    privsq::Planning(std::stoll(argv[2]));
  } else if (part == "samplers") {
    privsq::Samplers();
  } else if (part == "timing") {
    privsq::Timing();
  } else {
    std::fputs("usage: accuracy_driver errors RUNS | planning ROWS | samplers | timing\n", stderr);
    return 2;
  }
  return 0;
}
