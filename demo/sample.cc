// Prints a generated census-like table as CSV: `privsq-sample [ROWS]`. Nobody in it is real.
// demo/census.schema.json describes it.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>

namespace {

constexpr std::array kRegions = {"North", "South", "East", "West", "Islands"};
constexpr std::array kEducations = {"Primary", "Secondary", "Vocational", "Bachelor",
                                    "Postgraduate"};
constexpr std::array kSectors = {"Farming", "Industry",  "Services",
                                 "Health",  "Education", "Technology"};
constexpr std::array kSectorPay = {-0.3, 0.05, -0.1, 0.1, 0.0, 0.4};

class People {
 public:
  void PrintOne() {
    const int age = 18 + static_cast<int>(72 * std::pow(Uniform(), 1.3));
    const bool female = Uniform() < 0.51;
    const int region = Choose({30, 26, 22, 19, 3});
    const int education = std::clamp(
        static_cast<int>(2.9 - age / 60.0 + 1.2 * Normal() + (region == 0 ? 0.3 : 0)), 0, 4);
    const bool works = Uniform() < (age < 23 ? 0.55 : age < 66 ? 0.86 : 0.1);
    const int sector = Choose({6.0 - education, female ? 8.0 : 18.0, 25, female ? 14.0 : 5.0,
                               1.0 + 3 * education, 1.0 + education * education});
    const int hours =
        works ? std::clamp(
                    static_cast<int>((Uniform() < (female ? 0.3 : 0.12) ? 22 : 41) + 6 * Normal()),
                    1, 80)
              : 0;
    const double pay = 9.9 + 0.17 * education + kSectorPay[sector] -
                       std::pow((age - 50) / 40.0, 2) + 0.35 * Normal();
    const double income = works       ? std::exp(pay) * hours / 30
                          : age >= 66 ? std::exp(9.5 + 0.1 * education + 0.3 * Normal())
                                      : 0;
    const bool owns = Uniform() < 1 / (1 + std::exp(2.6 - age / 22.0 - income / 40000));
    const int year = 2023 + Choose({1, 1});
    const int month = 1 + static_cast<int>(12 * Uniform());
    const int day = 1 + static_cast<int>(28 * Uniform());
    // A few decline to give their income.
    const std::string answer =
        Uniform() < 0.03 ? "" : std::to_string(std::lround(income / 100) * 100);
    std::printf("%d,%s,%s,%s,%s,%d,%s,%s,%d-%02d-%02d\n", age, female ? "Female" : "Male",
                kRegions[region], kEducations[education], works ? kSectors[sector] : "", hours,
                answer.c_str(), owns ? "true" : "false", year, month, day);
  }

 private:
  double Uniform() { return std::uniform_real_distribution<>()(random_); }
  double Normal() { return std::normal_distribution<>()(random_); }
  int Choose(std::initializer_list<double> weights) {
    return std::discrete_distribution<>(weights)(random_);
  }

  std::mt19937_64 random_{2024};
};

}  // namespace

int main(int argc, char** argv) {
  const long rows = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 200'000;
  if (rows <= 0) {
    std::fputs("usage: privsq-sample [ROWS]\n", stderr);
    return 2;
  }
  std::puts("age,sex,region,education,sector,hours,income,owns_home,interviewed");
  People people;
  for (long row = 0; row < rows; ++row) people.PrintOne();
  return std::fflush(stdout) == 0 ? 0 : 1;
}
