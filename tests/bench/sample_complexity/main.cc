// Finds, for each learner and size of domain, the fewest rows or labels from which the real
// mechanisms reach an error of 10% in nine runs of ten at epsilon = 1. Each line that it
// prints is problem;method;bits;size.
//
//   sample_complexity_bench TRIALS BITS...
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "client/oracle/table_oracle.h"
#include "client/private_learn/private_learn.h"
#include "tests/support/vault_oracle/vault_oracle.h"

namespace privsq {
namespace {

using testing::VaultOracle;

constexpr Guarantee kPure{.epsilon = 1};
constexpr Guarantee kApproximate{.epsilon = 1, .delta = 1e-6};
constexpr double kAlpha = 0.1;
// Rows take one of this many neighbouring values, so nothing is won from gaps between them.
constexpr int kValues = 200;
constexpr int kTarget = 100;

template <typename T>
T Must(absl::StatusOr<T> result) {
  if (result.ok()) return *std::move(result);
  std::fprintf(stderr, "%s\n", result.status().ToString().c_str());
  std::exit(1);
}

// Integers up to 64 bits, and strings beyond.
class Domain {
 public:
  explicit Domain(int bits) : bits_(bits) {
    std::mt19937_64 word(bits);
    if (bits > 64) {
      for (int i = 2; i < bits / 8; ++i) stem_ += static_cast<char>('a' + word() % 26);
    } else {
      first_ = bits > 8 ? static_cast<int64_t>(word() >> (65 - bits)) : 50;
    }
  }

  Value operator[](int i) const {
    if (bits_ <= 64) return first_ + i;
    return stem_ + static_cast<char>('A' + i / 50) + static_cast<char>('A' + i % 50);
  }

  // Row i has the id i. A point has a fifth of the rows, and the rest are spread evenly.
  Table Rows(int64_t rows, bool point, uint64_t seed) const {
    Field x{.name = "x", .type = bits_ > 64 ? Type::kString : Type::kInteger};
    if (bits_ > 64) x.max_length = bits_ / 8;
    if (bits_ < 64) {
      x.minimum = int64_t{0};
      x.maximum = (int64_t{1} << bits_) - 1;
    }
    std::mt19937_64 word(seed);
    std::vector<Cells> columns(2);
    for (int64_t row = 0; row < rows; ++row) {
      Value value = (*this)[point && row % 5 == 0 ? kTarget : static_cast<int>(word() % kValues)];
      if (bits_ > 64) columns[0].texts.push_back(std::get<std::string>(std::move(value)));
      if (bits_ <= 64) columns[0].ranks.push_back(std::get<int64_t>(value));
      columns[1].ranks.push_back(row);
    }
    const Field id{
        .name = "id", .type = Type::kInteger, .minimum = int64_t{0}, .maximum = int64_t{1} << 24};
    // The label reads a copy of x, since a feature may not be a column that the label names.
    Field copy = x;
    copy.name = "y";
    columns.push_back(columns[0]);
    return Must(Table::FromColumns({.fields = {x, id, copy}}, columns));
  }

  Expr Target(bool point) const {
    return point ? Col("y") == (*this)[kTarget] : Col("y") <= (*this)[kTarget];
  }
  int bits() const { return bits_; }

 private:
  int bits_;
  int64_t first_ = 0;
  std::string stem_;
};

using Trial = std::function<bool(uint64_t seed)>;

// The least size at which nine trials of ten succeed, to within 5%.
int64_t LeastSize(int trials, const std::function<Trial(int64_t size)>& trial_at) {
  const auto suffices = [&](int64_t size) {
    const Trial trial = trial_at(size);
    int failures = 0;
    for (int i = 0; i < trials && failures <= trials / 10; ++i) failures += !trial(size * 1000 + i);
    return failures <= trials / 10;
  };
  int64_t enough = 4;
  while (!suffices(enough)) enough *= 2;
  int64_t too_few = enough / 2;
  while (enough - too_few > 1 + too_few / 20) {
    const int64_t middle = (enough + too_few) / 2;
    (suffices(middle) ? enough : too_few) = middle;
  }
  return enough;
}

absl::StatusOr<LearnResult> Dispatch(Oracle& oracle, const LearnRequest& request) {
  if (request.semi_supervised) return LearnSemiSupervised(oracle, request, Dispatch);
  return request.learner == "point" ? LearnPoint(oracle, request) : LearnThreshold(oracle, request);
}

struct Learner {
  const char* name;
  bool point;
  const char* method;
  Guarantee guarantee;
  // The size counts labels, among enough unlabelled rows.
  bool semi_supervised = false;
};

int64_t LeastForLearner(const Learner& learner, const Domain& domain, int trials) {
  const Expr target = domain.Target(learner.point);
  TableOracle population(domain.Rows(5000, learner.point, 1));
  LearnRequest request{.learner = learner.point ? "point" : "threshold",
                       .label = target,
                       .features = {"x"},
                       .spend = Spend::Epsilon(1),
                       .method = learner.method,
                       .semi_supervised = learner.semi_supervised};
  if (request.method == "cover") request.public_points = domain.Rows(1000, learner.point, 2);
  std::optional<Table> unlabelled;
  if (learner.semi_supervised)
    unlabelled = domain.Rows(4000 + 10 * domain.bits(), learner.point, 3);

  return LeastSize(trials, [&](int64_t size) -> Trial {
    return [&, size](uint64_t seed) {
      if (unlabelled) {
        const auto first = static_cast<int64_t>(seed * 7919 % (unlabelled->rows() - size));
        request.label = If(Between(Col("id"), first, first + size - 1), target, Value());
      }
      VaultOracle oracle(unlabelled ? *unlabelled : domain.Rows(size, learner.point, seed),
                         learner.guarantee, seed);
      const Expr rule = Must(Dispatch(oracle, request)).model->outputs[0];
      const QueryRequest wrong{{Count().Where(rule != target)}, Spend::Epsilon(1), true};
      return Must(population.Query(wrong)).answers[0].values[0] <= kAlpha;
    };
  });
}

int64_t LeastForInteriorPoint(int prefix_levels, const Domain& domain, int trials) {
  using Method = QuantileRequest::Method;
  return LeastSize(trials, [&](int64_t size) -> Trial {
    return [&, size](uint64_t seed) {
      VaultOracle oracle(domain.Rows(size, false, seed), kApproximate, seed);
      const Value point = Must(oracle.Quantile({.value = Col("x"),
                                                .method = prefix_levels > 0 ? Method::kPrefix
                                                                            : Method::kExponential,
                                                .prefix_levels = prefix_levels,
                                                .spend = Spend::Epsilon(1)}))
                              .values[0];
      return !IsMissing(point) && point >= domain[0] && point <= domain[kValues - 1];
    };
  });
}

void Measure(int bits, int trials) {
  const Domain domain(bits);
  const auto print = [&](const char* name, int64_t size) {
    std::printf("%s;%d;%lld\n", name, bits, static_cast<long long>(size));
    std::fflush(stdout);
  };
  for (const Learner& learner :
       {Learner{"Points;proper, pure", true, "proper", kPure},
        {"Points;improper, pure", true, "improper", kPure},
        {"Points;A_dist", true, "stable", kApproximate},
        {"Thresholds;exponential, pure", false, "exponential", kPure},
        {"Thresholds;exponential, zCDP", false, "exponential", kApproximate},
        {"Thresholds;prefix", false, "prefix", kApproximate},
        {"Labels;public points", false, "cover", kPure},
        {"Labels;semi-supervised", false, "exponential", kPure, true}}) {
    print(learner.name, LeastForLearner(learner, domain, trials));
  }
  print("Interior point;exponential, zCDP", LeastForInteriorPoint(0, domain, trials));
  print("Interior point;prefix", LeastForInteriorPoint(1, domain, trials));
  print("Interior point;prefix, two levels", LeastForInteriorPoint(2, domain, trials));
}

}  // namespace
}  // namespace privsq

int main(int argc, char** argv) {
  for (int i = 2; i < argc; ++i) privsq::Measure(std::atoi(argv[i]), std::atoi(argv[1]));
}
