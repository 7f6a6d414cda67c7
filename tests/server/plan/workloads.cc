#include "tests/server/plan/workloads.h"

#include "common/scan/scan.h"
#include "tests/support/status.h"

namespace privsq::testing {
namespace {

using Batch = std::vector<Statistic>;

const std::vector<std::vector<Value>>& Domains() {
  static const auto* const domains = [] {
    std::vector<Value> x;
    for (int64_t i = 0; i < 64; ++i) x.emplace_back(i);
    const std::vector<Value> flag = {false, true};
    return new std::vector<std::vector<Value>>{x,
                                               {int64_t{0}, int64_t{1}, int64_t{2}, Missing()},
                                               {"red", "green", "blue"},
                                               flag,
                                               flag,
                                               flag,
                                               {-1.0, 0.3, 2.0},
                                               {"ann", "bob", Missing()}};
  }();
  return *domains;
}

template <typename Make>
Batch For(int count, Make make) {
  Batch batch;
  for (int i = 0; i < count; ++i) batch.push_back(make(i));
  return batch;
}

Batch Joined(const std::vector<Batch>& batches) {
  Batch all;
  for (const Batch& batch : batches) all.insert(all.end(), batch.begin(), batch.end());
  return all;
}

Batch Under(const Expr& filter, Batch batch) {
  for (Statistic& statistic : batch) statistic = statistic.Where(filter);
  return batch;
}

Batch Overlapping(const Statistic& base) {
  return For(12, [&](int i) { return base.Where(Parity({Col("x") > 5 * i, Col("p")})); });
}

Batch Prefixes(const Statistic& base) {
  return For(64, [&](int i) { return base.Where(Col("x") <= i); });
}

Batch Tables(const Statistic& base) {
  return {base.By(Col("p")).By(Col("q")),
          base.By(Col("q")).By(Col("r")),
          base.By(Col("r")).By(Col("p")),
          base.By(Col("q")).By(Col("p")),
          base.By(Col("p")),
          base.By(Col("q")),
          base.By(Col("r")),
          base};
}

Batch WideTables(const Statistic& base) {
  const Key coarse = Key(Col("a")).Merged({0, 0, 1, 2});
  const Key one = Key(Col("q")).Merged({0, 0});
  return {base.By(Col("c")).By(Col("p")).By(coarse),
          base.By(coarse).By(Col("c")).By(Col("p")),
          base.By(Col("p")).By(one).By(Col("c")).By(coarse),
          base.By(Col("p")).By(Col("c")),
          base.By(Col("c")).By(Col("p")),
          base.By(Col("c")).By(coarse),
          base.By(coarse).By(Col("c")),
          base.By(Col("c")),
          base.By(coarse),
          base.By(Col("p")),
          base};
}

Batch ManyTables(const Statistic& base) {
  Batch batch = {base.By(Col("c")).By(Col("x") > 0)};
  for (int i = 0; i < 7; ++i) {
    for (int j = 0; j < i; ++j) {
      for (int k = 0; k < j; ++k) {
        batch.push_back(base.By(Col("x") > 9 * i).By(Col("x") > 9 * j).By(Col("x") > 9 * k));
      }
    }
  }
  return batch;
}

Batch LongTables(const Statistic& base) {
  const Key bins =
      Key::Bins(Col("x"), {int64_t{9}, int64_t{18}, int64_t{27}, int64_t{36}, int64_t{45}});
  return {base.By(bins).By(Col("a")), base.By(Col("c")).By(bins), base.By(Col("a")).By(Col("c"))};
}

}  // namespace

Schema SmallSchema() {
  const auto flag = [](std::string name) { return Field{name, Type::kBoolean, true}; };
  return {{{"x", Type::kInteger, true, int64_t{0}, int64_t{63}},
           {"a", Type::kInteger, false, int64_t{0}, int64_t{2}},
           {.name = "c", .required = true, .levels = Domains()[2]},
           flag("p"),
           flag("q"),
           flag("r"),
           {"v", Type::kNumber, true, -1.0, 2.0},
           {"name"}}};
}

std::vector<Row> TellingRows() {
  // 256 combinations of the first two columns and 216 of the rest, paired off in two ways.
  std::vector<Row> rows;
  for (const int step : {1, 37}) {
    for (int i = 0; i < 256; ++i) {
      Row& row = rows.emplace_back(Row{Domains()[0][i % 64], Domains()[1][i / 64]});
      int rest = i * step;
      for (size_t column = 2; column < Domains().size(); ++column) {
        row.push_back(Domains()[column][rest % Domains()[column].size()]);
        rest /= Domains()[column].size();
      }
    }
  }
  return rows;
}

std::vector<Row> RandomRows(int count, std::mt19937_64& rng) {
  std::vector<Row> rows(count);
  for (Row& row : rows) {
    for (const auto& domain : Domains()) row.push_back(domain[rng() % domain.size()]);
  }
  return rows;
}

Table TableOf(const std::vector<Row>& rows) { return Must(Table::FromRows(SmallSchema(), rows)); }

Dataset SmallDataset(bool pure, int64_t max_rows, NoisySize size) {
  return {.name = "small",
          .schema = SmallSchema(),
          .guarantee = {3, pure ? 0 : 1e-9},
          .max_rows = max_rows,
          .size = size};
}

std::vector<Workload> Workloads() {
  const Expr x = Col("x");
  const Statistic sum = Sum(Col("v"));
  const std::string plain = "independent";
  const std::string disjoint = "disjoint";
  const std::string root = "square-root";
  return {
      {"one count", {Count().Where(x > 20)}, plain, plain},
      {"one table", {sum.By(Col("c")).By(Col("a"))}, plain, plain},
      {"mean", {Count().By(Col("c")), Sum(x - 32).By(Col("c"))}, plain, plain},
      {"duplicates", For(20, [&](int) { return sum; }), "duplicates", "duplicates"},
      {"values", For(64, [&](int i) { return Count().Where(x == i); }), disjoint, disjoint},
      {"texts",
       {Count().Where(Col("name") == "ann"), sum.Where(Col("name") == "bob"),
        Sum(x).Where(IsNull(Col("name")))},
       disjoint,
       disjoint},
      {"computed", For(8, [&](int i) { return Count().Where(Floor(x / 8) == i); }), disjoint,
       disjoint},
      {"windows", For(60, [&](int i) { return Count().Where(Between(x, i, i + 1)); }), disjoint,
       "tree"},
      {"overlapping", Overlapping(Count()), "centring", "centring"},
      {"overlapping sums", Overlapping(Sum(x)), "centring", "centring"},
      {"overlapping tables", Overlapping(Count().By(Col("c"))), "centring", "centring"},
      {"overlapping in classes",
       Joined({Under(Col("q"), Overlapping(Count())), Under(!Col("q"), Overlapping(Count()))}),
       "disjoint filters, centring", "disjoint filters, centring"},
      {"tables", Tables(Count()), "residuals", "made to agree"},
      {"wide tables", WideTables(Count()), "residuals", "made to agree"},
      {"tables of sums", WideTables(sum), "residuals", "made to agree"},
      {"many tables", ManyTables(Count()), "residuals", "residuals"},
      {"long tables", LongTables(sum), "residuals", "made to agree"},
      {"prefixes", Prefixes(Count()), root, "tree"},
      {"grouped prefixes", Prefixes(sum.By(Col("p")).Where(Col("a") > 0)), root, "tree"},
      {"suffixes", For(50, [&](int i) { return Count().Where(x > i + 5); }), root, "tree"},
      {"ranges", For(150, [&](int i) { return Count().Where(Between(x, i % 23, 24 + i % 37)); }),
       root, "tree"},
      {"mixed", Joined({Tables(Count()), Prefixes(Count()), Overlapping(Count()), {sum}}),
       "residuals", "made to agree"},
  };
}

std::vector<Statistic> RandomBatch(std::mt19937_64& rng) {
  const auto below = [&](int bound) { return static_cast<int>(rng() % bound); };
  const auto pick = [&](const auto& choices) { return choices[below(choices.size())]; };
  const auto test = [&] {
    const int low = below(64);
    const Expr condition = pick(std::vector<Expr>{
        Col("x") <= low, Between(Col("x"), low, low + below(20)), Col("a") == below(3),
        IsNull(Col("a")), Col("c") == pick(Domains()[2]), Col("p"), Col("q"), Col("v") < 0.3,
        Col("name") == "ann", Col("name") == "bob", IsNull(Col("name")), Col("x") * Col("v") > low,
        Floor(Col("x") / 16) == below(4), Col("r") || Col("x") > low});
    return below(3) == 0 ? !condition : condition;
  };
  const std::vector<Statistic> bases = {Count(), Count(), Sum(Col("v")), Sum(Col("a")),
                                        Sum(-Col("x"))};
  Batch batch;
  const Expr shared = test();
  for (int piece = 1 + below(4); piece > 0; --piece) {
    const Statistic base = pick(bases).Where(pick(std::vector<Expr>{true, shared, !shared}));
    const int kind = below(8);
    if (kind < 5) {
      batch = Joined(
          {batch, std::array{Tables, WideTables, LongTables, Prefixes, Overlapping}[kind](base)});
      continue;
    }
    for (int count = 1 + below(12); count > 0; --count) {
      batch.push_back(base.Where(test()));
      if (below(2) == 0) batch.back() = batch.back().Where(test());
      if (kind == 5) batch.back() = batch.back().By(Col("p"));
    }
  }
  return batch;
}

std::vector<std::vector<double>> TrueAnswers(const Table& table, const QueryRequest& request) {
  Program program(table.schema());
  const std::vector<Tally> tallies = Must(program.AddStatistics(request.statistics));
  std::vector<std::vector<double>> answers;
  for (const std::vector<int64_t>& sums : Scan(table, program, tallies)) {
    const double unit = tallies[answers.size()].grid.unit / (request.as_shares ? table.rows() : 1);
    std::vector<double>& cells = answers.emplace_back();
    for (const int64_t sum : sums) cells.push_back(sum * unit);
  }
  return answers;
}

}  // namespace privsq::testing
