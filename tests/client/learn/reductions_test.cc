// The theorems that turn learners and releases into each other, against worst-edge oracles.

#include <bit>
#include <numeric>

#include "client/learn/rules/finite_learner.h"
#include "client/oracle/counting_oracle.h"
#include "client/oracle/mixture_oracle.h"
#include "client/oracle/restricted_oracle.h"
#include "client/release/distinguishers.h"
#include "client/release/iterative_releaser.h"
#include "client/release/release_oracle.h"
#include "client/release/release_to_learn.h"
#include "client/release/table_releasers.h"
#include "nlohmann/json.hpp"
#include "tests/client/learn/bit_tables.h"
#include "tests/client/learn/edge_oracle.h"

namespace privsq::testing {
namespace {

constexpr int kBits = 5;
constexpr double kRounding = 1e-6;

class Reductions : public ::testing::TestWithParam<Edge> {
 protected:
  double WorstGap(Oracle& guess, const std::vector<Expr>& conditions) {
    const std::vector<double> truth = SharesOf(exact_, conditions);
    const std::vector<double> guessed = SharesOf(guess, conditions);
    double worst = 0;
    for (size_t i = 0; i < truth.size(); ++i)
      worst = std::max(worst, std::abs(truth[i] - guessed[i]));
    return worst;
  }

  void ExpectAccurate(const Releaser& releaser, double alpha) {
    const Cost quote = Must(releaser.Price(oracle_, Aim::Accuracy(alpha)));
    released_ = Must(releaser.Run(counting_, Aim::Accuracy(alpha)));
    ReleaseOracle guess(released_.release);
    EXPECT_LE(released_.error, alpha + kRounding);
    EXPECT_LE(WorstGap(guess, conditions_), released_.error + kRounding);
    EXPECT_TRUE(oracle_.charged().FitsIn(quote));
  }

  Table table_ = Clustered(kBits, 600, 5);
  TableOracle exact_{table_};
  EdgeOracle oracle_{table_, GetParam()};
  CountingOracle counting_{oracle_};
  std::vector<Expr> conditions_ = EveryConjunction(kBits, 2);
  std::shared_ptr<ConceptClass> concepts_ = std::make_shared<FiniteClass>(conditions_);
  std::shared_ptr<Learner> learner_ = std::make_shared<FiniteClassLearner>(concepts_);
  int64_t m_ = std::ssize(conditions_);  // The learner's queries.
  DenseDomain domain_ = Must(DenseDomain::Create(
      table_.schema(), Must(DenseDomain::Plan(table_.schema(), {0, 1, 2, 3, 4}))));
  Released released_;
};

// A user's own release: it asks for each concept, and answers from a list.
class AskEverything final : public Releaser {
 public:
  explicit AskEverything(std::shared_ptr<ConceptClass> concepts) : concepts_(std::move(concepts)) {}

  absl::StatusOr<Released> Run(Oracle& oracle, const Aim& aim) const override {
    auto list = std::make_shared<List>(oracle.dataset().schema);
    Released released{list, 0};
    for (const Answer& answer : Must(AskShares(oracle, concepts_->List(), aim))) {
      list->shares.push_back(answer.values);
      released.error = std::max(released.error, answer.margin);
    }
    return released;
  }

 private:
  struct List final : Release {
    explicit List(Schema schema) : columns(std::move(schema)) {}
    const Schema& schema() const override { return columns; }
    double size() const override { return 1; }
    absl::StatusOr<std::vector<std::vector<double>>> Answer(
        const std::vector<Statistic>&) const override {
      return shares;
    }
    absl::StatusOr<Table> Sample(int64_t, uint64_t) const override {
      return BadInput("a list has no rows");
    }
    std::string kind() const override { return "list"; }
    Json State() const override { return shares; }

    Schema columns;
    std::vector<std::vector<double>> shares;
  };

  std::shared_ptr<ConceptClass> concepts_;
};

TEST_P(Reductions, AReleaseGivesALearnerWithFourTimesItsErrorAndTwiceItsQueries) {
  const ReleaseToLearn learner(std::make_shared<AskEverything>(concepts_), concepts_);
  // The second label is too rare to release.
  for (const Expr& label :
       {Col("y"), Col("y") && Bit(0) && Bit(1) && !Bit(2) && Bit(3) && Bit(4)}) {
    for (const double alpha : {0.005, 0.02, 0.05}) {
      CountingOracle counting(oracle_);
      const Hypothesis found = Must(learner.Learn(counting, label, Aim::Accuracy(4 * alpha)));
      EXPECT_LE(found.excess, 4 * alpha + kRounding);
      EXPECT_LE(LeastError(exact_, {found.condition}, label),
                LeastError(exact_, conditions_, label) + found.excess + kRounding);
      EXPECT_LE(counting.queries(), 2 * m_ + 4);
    }
  }
}

TEST_P(Reductions, ALearnerGivesADistinguisherWithTwiceItsQueriesAndTwoMore) {
  for (uint64_t seed = 0; seed < 4; ++seed) {
    TableOracle guess(Clustered(kBits, 300, seed));
    // The largest gap is 3 alpha, and the one found must be at least alpha.
    const double largest = WorstGap(guess, conditions_);
    for (const double alpha : {largest / 3, largest / 30}) {
      CountingOracle counting(oracle_);
      const Disagreement found =
          Must(LearnToDistinguish(learner_).Distinguish(counting, guess, Aim::Accuracy(2 * alpha)));
      EXPECT_GE(WorstGap(guess, {found.condition}), largest - 2 * alpha - kRounding);
      EXPECT_GE(found.largest, largest - kRounding);
      EXPECT_EQ(counting.queries(), 2 * m_ + 2);
    }
  }
}

TEST_P(Reductions, ALearnerGivesAReleaseWithinTheBoundOnUpdates) {
  const double alpha = 0.04;
  ExpectAccurate(ReleaseFromLearner(learner_, domain_), alpha);
  EXPECT_GT(released_.updates, 0);
  EXPECT_LE(released_.updates, 2 * std::log(1 << kBits) / (alpha * alpha));
  EXPECT_EQ(counting_.queries(), (2 * m_ + 2) * (released_.updates + 1));
}

TEST_P(Reductions, EachPlainUpdateLowersTheRelativeEntropyByTwiceItsGapSquared) {
  const auto rule = StartUniform(domain_, /*replays=*/0)(exact_.dataset());
  const Statistic cells = domain_.CountBy((1 << kBits) - 1);
  const auto shares = [&](Oracle& oracle) {
    return Must(AskShares(oracle, {cells}, Aim::Tolerance(1)))[0].values;
  };
  const std::vector<double> truth = shares(exact_);
  double allowed = std::log(1 << kBits);
  for (int round = 0; round < 12; ++round) {
    ReleaseOracle guess(rule->Current());
    double entropy = 0;
    const std::vector<double> guessed = shares(guess);
    for (size_t i = 0; i < truth.size(); ++i)
      entropy += truth[i] > 0 ? truth[i] * std::log(truth[i] / guessed[i]) : 0;
    EXPECT_LE(entropy, allowed + kRounding);
    const Disagreement found =
        Must(ClassDistinguisher(concepts_).Distinguish(oracle_, guess, Aim::Accuracy(0.02)));
    Must(rule->Update(found.condition, found.share - found.margin, found.share + found.margin));
    allowed = entropy -
              2 * std::pow(std::max(0.0, std::abs(found.share - found.guess) - found.margin), 2);
    EXPECT_EQ(shares(guess), guessed);  // A release that was handed out does not change.
  }
}

TEST_P(Reductions, PlainMultiplicativeWeightsIsAccurate) {
  ExpectAccurate(
      IterativeReleaser(std::make_shared<ClassDistinguisher>(concepts_), StartUniform(domain_, 0)),
      0.04);
}

TEST_P(Reductions, TableReleasesNeedOnlyQueryAndBoundTheirError) {
  DenseWorkload workload{domain_};
  for (AxisSet set = 1; set < 1 << kBits; ++set) {
    if (std::popcount(set) <= 2) workload.tables[set] = 1;
  }
  ExpectAccurate(MwReleaser(workload), 0.04);
  EdgeOracle oracle(table_, GetParam());
  const MwemReleaser mwem(workload);
  const Released released = Must(mwem.Run(oracle, Aim::Tolerance(0.002)));
  ReleaseOracle guess(released.release);
  EXPECT_LE(WorstGap(guess, conditions_), released.error);
  EXPECT_LE(released.error, 0.04);
  EXPECT_TRUE(oracle.charged().FitsIn(Must(mwem.Price(oracle, Aim::Tolerance(0.002)))));
}

TEST_P(Reductions, ALearnerSurvivesTheRoundTripThroughARelease) {
  const ReleaseToLearn learner(
      std::make_shared<IterativeReleaser>(ReleaseFromLearner(learner_, domain_)), concepts_);
  const Cost quote = Must(learner.Price(oracle_, Col("y"), Aim::Accuracy(0.08)));
  const Hypothesis found = Must(learner.Learn(oracle_, Col("y"), Aim::Accuracy(0.08)));
  EXPECT_LE(found.excess, 0.08 + kRounding);
  EXPECT_LE(LeastError(exact_, {found.condition}), LeastError(exact_, conditions_) + found.excess);
  EXPECT_TRUE(oracle_.charged().FitsIn(quote));
}

TEST_P(Reductions, ReleasedConjunctionsAnswerParities) {
  conditions_ = EveryConjunction(kBits, 3);
  ExpectAccurate(
      ReleaseFromLearner(std::make_shared<FiniteClassLearner>(
                             std::make_shared<Conjunctions>(table_.schema(), BitTests(kBits), 3)),
                         domain_),
      0.01);
  for (const std::vector<Expr>& bits :
       {std::vector{Bit(1)}, {Bit(0), Bit(3)}, {Bit(0), Bit(2), Bit(4)}}) {
    const ParityAnswer answer = Must(ParityFromConjunctions(*released_.release, 0.01, bits));
    EXPECT_NEAR(answer.error, (std::pow(3, bits.size()) - 1) / 2 * 0.01, kRounding);
    EXPECT_NEAR(answer.even, SharesOf(exact_, {!Parity(bits)})[0], answer.error);
  }
}

TEST_P(Reductions, DerivedOraclesKeepTheirTolerance) {
  const Answer share = Must(AskShares(oracle_, {Count().Where(Col("y"))}, Aim::Tolerance(0.1)))[0];
  RestrictedOracle positives(oracle_, Col("y"), share);
  const Answer within =
      Must(AskShares(positives, {Count().Where(Bit(0))}, Aim::Tolerance(0.02)))[0];
  const std::vector<double> truth = SharesOf(exact_, {Col("y") && Bit(0), Col("y"), Bit(0)});
  EXPECT_NEAR(within.values[0], truth[0] / truth[1], within.margin + kRounding);
  EXPECT_LE(within.margin, 0.02);

  TableOracle known(Clustered(kBits, 50, 9));
  MixtureOracle mixture(counting_, known);
  const Answer mixed = Must(AskShares(mixture, {Count().Where(Bit(0)).By(mixture.is_private())},
                                      Aim::Tolerance(0.02)))[0];
  EXPECT_NEAR(mixed.values[0], SharesOf(known, {Bit(0)})[0] / 2, 0.02 + kRounding);
  EXPECT_NEAR(mixed.values[1], truth[2] / 2, 0.02 + kRounding);
  EXPECT_DOUBLE_EQ(counting_.least_tolerance(), 0.04);
}

TEST_P(Reductions, SelectGivesWhatQueryGives) {
  TableOracle guess(Clustered(kBits, 300, static_cast<uint64_t>(GetParam())));
  const LearnToDistinguish grouped(std::make_shared<FiniteClassLearner>(
      std::make_shared<Conjunctions>(table_.schema(), BitTests(kBits), 2)));
  const Disagreement found = Must(grouped.Distinguish(exact_, guess, Aim::Accuracy(0.1)));
  EXPECT_NEAR(std::abs(found.share - found.guess), WorstGap(guess, conditions_), kRounding);
}

INSTANTIATE_TEST_SUITE_P(AtEveryEdge, Reductions, ::testing::ValuesIn(kEdges));

}  // namespace
}  // namespace privsq::testing
