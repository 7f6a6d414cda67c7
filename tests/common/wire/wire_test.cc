#include "common/wire/wire.h"

#include <google/protobuf/unknown_field_set.h>
#include <gtest/gtest.h>

#include <set>

#include "absl/strings/escaping.h"
#include "common/wire/stored.h"
#include "tests/support/status.h"

namespace privsq {
namespace {

using testing::Fails;
using testing::Must;

Statistic Example() {
  return Sum(Clamp(Col("x"), 0, 1))
      .Where(Col("town") == std::string("\xff"))
      .By(Key::Bins(Col("d"), {Date{3}}));
}

template <typename Proto, typename Request>
void ExpectRoundTrip(const Request& request) {
  Proto sent;
  ToProto(request, &sent);
  Proto received;
  ASSERT_TRUE(received.ParseFromString(sent.SerializeAsString()));
  EXPECT_EQ(Digest(Must(FromProto(received))), Digest(request));
}

TEST(WireTest, RequestsRoundTrip) {
  const Spend spend = Spend::Exactly({5, 6}).WithConfidence(0.9);
  ExpectRoundTrip<v1::QueryRequest>(QueryRequest{{Example(), Count()}, Spend::Margin(3), true});
  ExpectRoundTrip<v1::SelectRequest>(
      SelectRequest{{{Example(), Candidates::Score::kTableGap, {1, 2}, 3, 4}},
                    ValueCandidates{"x", Count(), ValueCandidates::Rows::kAtMost},
                    2,
                    spend});
  ExpectRoundTrip<v1::QuantileRequest>(QuantileRequest{
      Col("x"), Col("y"), {Col("z")}, {0.5}, QuantileRequest::Method::kPrefix, 2, spend});
  ExpectRoundTrip<v1::FrequentRequest>(
      FrequentRequest{"x", Col("y"), FrequentRequest::Mode::kWinner, 7, spend});
  ExpectRoundTrip<v1::OpenJobRequest>(
      OpenJobRequest{"run", {1, 2}, 9, RelabelledView{.columns = {"x"}, .label = Col("y")}});
}

TEST(WireTest, RefusesWhatItDoesNotKnow) {
  v1::QueryRequest clean;
  ToProto(QueryRequest{{Example()}, Spend::Epsilon(1)}, &clean);

  v1::QueryRequest proto = clean;
  v1::Statistic::GetReflection()
      ->MutableUnknownFields(proto.mutable_statistics(0))
      ->AddVarint(99, 1);
  EXPECT_TRUE(Fails(FromProto(proto), "field 99 of privsq.v1.Statistic"));
  proto = clean;
  proto.mutable_nodes(0)->set_op(static_cast<v1::Node::Op>(257));
  EXPECT_TRUE(Fails(FromProto(proto), "value 257"));
  proto = clean;
  proto.mutable_nodes(1)->set_args(0, 1);
  EXPECT_TRUE(Fails(FromProto(proto), "before it is listed"));
  proto = clean;
  proto.mutable_spend()->set_epsilon(NAN);
  EXPECT_TRUE(Fails(FromProto(proto), "finite"));
  proto.clear_spend();
  EXPECT_TRUE(Fails(FromProto(proto), "spend"));
}

TEST(WireTest, ADigestDependsOnWhatIsAskedAlone) {
  const Expr shared = Col("x") > 1;
  const QueryRequest request{{Count().Where(shared), Sum(shared)}, Spend::Epsilon(1)};
  EXPECT_EQ(Digest(request), Digest(QueryRequest{{Count().Where(Col("x") > 1), Sum(Col("x") > 1)},
                                                 Spend::Epsilon(1),
                                                 false,
                                                 {.request_id = "other"}}));
  const std::set<std::string> digests = {
      Digest(request), Digest(QueryRequest{request.statistics, Spend::Rho(1)}),
      Digest(QueryRequest{request.statistics, request.spend, true}),
      Digest(QueryRequest{{Count().Where(Col("x") > 2), Sum(shared)}, request.spend})};
  EXPECT_EQ(digests.size(), 4);
  // Ledgers store these.
  EXPECT_EQ(absl::BytesToHexString(Digest(request)),
            "5b95602c2e799f194e65e7c02747f5ac601982bd82898e7a65bf8cfa7f15f7e9");
}

TEST(WireTest, RepliesSurviveStorage) {
  const FrequentReply reply{
      {std::string("\xff"), Date{1}}, {7.5, 3}, 2, 1, {.cost = {1, 2}, .strategy = "s"}};
  const auto read = Must(DecodeReply<FrequentReply>(EncodeReply(reply)));
  EXPECT_EQ(read.values, reply.values);
  EXPECT_EQ(read.counts, reply.counts);
  EXPECT_EQ(read.receipt.cost, reply.receipt.cost);
  EXPECT_FALSE(DecodeReply<QueryReply>("\xff\xff").ok());
}

}  // namespace
}  // namespace privsq
