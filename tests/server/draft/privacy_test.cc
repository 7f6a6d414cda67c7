#include <numeric>

#include "server/draft/draft.h"
#include "tests/support/seeded_random.h"
#include "tests/support/status.h"

namespace privsq::testing {
namespace {

constexpr Guarantee kGuarantee = {3, 1e-9};

// Integers, categories and a few years; and then `extra`.
std::vector<ColumnTally> Tallies(int rows, const std::string& extra) {
  Batch batch;
  for (int i = 0; i < rows; ++i) {
    absl::StrAppend(&batch.text(), 20 + i % 40, i % 2 ? ",a," : ",b,", 2018 + i % 2, "\n");
  }
  batch.text() += extra;
  batch.Split(',');
  std::vector<ColumnTally> tallies(3, ColumnTally(std::nullopt, {""}, {}, {}));
  for (size_t i = 0; i < tallies.size(); ++i) tallies[i].Add(batch, i);
  return tallies;
}

const std::vector<Gap> kGaps = {{{.name = "age"}}, {{.name = "group"}}, {{.name = "year"}}};
const std::vector<std::string> kStrangers = {"30,unique,2018", "99999999,a,2018", "text,a,1.5",
                                             "-7,'=a,1999", "0,A,2019"};

// Keeps each call's exact input, and answers as `script` did if there is one.
class Recorder : public DraftNoise {
 public:
  Recorder(Random& random, const Recorder* script)
      : DraftNoise(kGuarantee, random), script_(script) {}

  absl::StatusOr<NoisyCounts> Counts(std::span<const int64_t> counts, int64_t loss) override {
    Call& call = calls.emplace_back(Call{.cost = {loss}});
    for (size_t i = 0; i < counts.size(); ++i) call.input[static_cast<int64_t>(i)] = counts[i];
    return call.counts = script_ ? Scripted().counts : Must(DraftNoise::Counts(counts, loss));
  }
  absl::StatusOr<NoisyValues> Common(ValueCounts counts, Cost cost) override {
    Call& call = calls.emplace_back(Call{cost, {counts.begin(), counts.end()}});
    return call.values = script_ ? Scripted().values : Must(DraftNoise::Common(counts, cost));
  }

  struct Call {
    Cost cost;
    std::map<Value, int64_t> input;
    NoisyCounts counts;
    NoisyValues values;
  };
  std::vector<Call> calls;

 private:
  const Call& Scripted() const { return script_->calls.at(calls.size() - 1); }
  const Recorder* script_;
};

// The largest L1 distance between the inputs of one call on two tables, with the noise frozen.
int64_t LargestMove(const std::string& extra) {
  const Cost cost = Must(DraftCost(kGaps, kGuarantee, 0.05));
  SeededRandom random;
  Recorder first(random, nullptr);
  Recorder second(random, &first);
  const std::vector<Field> fields = Must(Draft(kGaps, Tallies(4000, ""), cost, first));
  EXPECT_EQ(Must(Draft(kGaps, Tallies(4000, extra), cost, second)), fields);
  EXPECT_TRUE(fields[1].listed() && fields[2].listed());  // So every round ran.

  Cost spent;
  int64_t largest = 0;
  for (size_t i = 0; i < first.calls.size(); ++i) {
    spent += first.calls[i].cost;
    EXPECT_EQ(first.calls[i].cost, second.calls.at(i).cost);
    std::map<Value, int64_t> moves = first.calls[i].input;
    for (const auto& [key, count] : second.calls[i].input) moves[key] -= count;
    int64_t distance = 0;
    for (const auto& [key, move] : moves) distance += std::abs(move);
    largest = std::max(largest, distance);
  }
  EXPECT_TRUE(spent.FitsIn(cost));
  return largest;
}

TEST(DraftPrivacyTest, ARowReachesTheSchemaOnlyThroughPaidNoise) {
  for (const std::string& stranger : kStrangers) EXPECT_EQ(LargestMove(stranger), 1) << stranger;
  EXPECT_EQ(LargestMove(kStrangers[0] + "\n" + kStrangers[0]), 2);
}

TEST(DraftPrivacyTest, NoiseIsAsLargeAsItsPriceRequires) {
  SeededRandom random;
  const std::vector<int64_t> zeros(20000);
  // Rho = 1 / (2 * 10^2) needs a variance of 100, and epsilon = 1 / 200 one of 2 * 200^2.
  for (const auto& [delta, variance] : {std::pair(1e-9, 100.0), std::pair(0.0, 80000.0)}) {
    const auto noise = Must(DraftNoise({3, delta}, random).Counts(zeros, kLossUnits / 200)).counts;
    const double squares = std::inner_product(noise.begin(), noise.end(), noise.begin(), 0.0);
    EXPECT_NEAR(squares / 20000 / variance, 1, 0.07);
  }
}

// The broken twin reads the schema off the exact counts.
class NoNoise : public DraftNoise {
 public:
  using DraftNoise::DraftNoise;
  absl::StatusOr<NoisyCounts> Counts(std::span<const int64_t> counts, int64_t) override {
    return NoisyCounts{{counts.begin(), counts.end()}, {}};
  }
};

// Whether some drafted field is likelier on one table than e^epsilon times on the other, by far
// more than chance.
bool TellsApart(DraftNoise& noise, int rows, const std::string& extra) {
  constexpr int kRuns = 250;
  const Cost cost = Must(DraftCost(kGaps, kGuarantee, 0.05));
  std::map<std::string, std::array<double, 2>> seen;
  for (const int side : {0, 1}) {
    const std::vector<ColumnTally> tallies = Tallies(rows, side == 0 ? "" : extra);
    for (int run = 0; run < kRuns; ++run) {
      for (const Field& field : Must(Draft(kGaps, tallies, cost, noise))) {
        ++seen[DescribeDraft({&field, 1}, cost, kGuarantee)][side];
      }
    }
  }
  const double ratio = std::exp(kGuarantee.EpsilonOf(cost));
  return std::any_of(seen.begin(), seen.end(), [ratio](const auto& entry) {
    const auto [least, most] = std::minmax(entry.second[0], entry.second[1]);
    return most > ratio * least + 5 * std::sqrt(most + ratio * ratio * least);
  });
}

TEST(DraftPrivacyTest, OneMorePersonChangesTheSchemaNoMoreThanAllowed) {
  SeededRandom random;
  DraftNoise noise(kGuarantee, random);
  // With 100 rows the votes are near their thresholds, and with 400 the categories are.
  for (const int rows : {100, 400}) {
    for (size_t i = 0; i < 3; ++i) EXPECT_FALSE(TellsApart(noise, rows, kStrangers[i])) << i;
  }
  NoNoise twin(kGuarantee, random);
  EXPECT_TRUE(TellsApart(twin, 400, kStrangers[1]));
  EXPECT_TRUE(TellsApart(twin, 400, kStrangers[2]));
}

}  // namespace
}  // namespace privsq::testing
