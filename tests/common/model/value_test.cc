#include "common/model/value.h"

#include <gtest/gtest.h>

#include <cmath>

#include "absl/time/civil_time.h"

namespace privsq {
namespace {

TEST(ValueTest, DatePartsAgreeWithTheCalendar) {
  for (int32_t days = Date::kFirst; days <= Date::kLast; days += 37) {
    const absl::CivilDay civil = absl::CivilDay(1970, 1, 1) + days;
    ASSERT_EQ(PartOf({days}, DatePart::kYear), civil.year());
    ASSERT_EQ(PartOf({days}, DatePart::kMonth), civil.month());
    ASSERT_EQ(PartOf({days}, DatePart::kDay), civil.day());
    ASSERT_EQ(PartOf({days}, DatePart::kDayOfWeek),
              (static_cast<int>(absl::GetWeekday(civil)) + 1) % 7);
  }
}

TEST(ValueTest, ReadsOnlyRealIsoDates) {
  EXPECT_EQ(ToString(*Date::FromIso("2024-02-29")), "2024-02-29");
  EXPECT_EQ(Date::FromIso("0001-01-01"), Date{Date::kFirst});
  EXPECT_EQ(Date::FromIso("9999-12-31"), Date{Date::kLast});
  for (const char* bad : {"2023-02-29", "2023-13-01", "2023-1-01", "0000-01-01", "2023/01/01"}) {
    EXPECT_EQ(Date::FromIso(bad), std::nullopt) << bad;
  }
}

TEST(ValueTest, RanksOfNumbersKeepOrderWithNoGaps) {
  EXPECT_EQ(RankOfNumber(-0.0), 0);
  for (const double number : {-1e300, -1.5, -5e-324, 0.0, 2.0, 1e300}) {
    EXPECT_EQ(NumberOfRank(RankOfNumber(number)), number);
    EXPECT_EQ(RankOfNumber(std::nextafter(number, INFINITY)), RankOfNumber(number) + 1);
  }
}

}  // namespace
}  // namespace privsq
