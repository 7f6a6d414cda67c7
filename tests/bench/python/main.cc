// The C++ client's side of tests/bench/python.py: `python_driver PROFILE CONDITIONS`.
// For each line of input, which names some work, it prints the seconds that the work took.

#include <fstream>
#include <iostream>

#include "absl/time/clock.h"
#include "client/learn/learn.h"
#include "client/release/methods.h"
#include "client/remote/remote_oracle.h"
#include "client/sql/expression.h"
#include "client/sql/sql.h"

namespace privsq {
namespace {

absl::Status Serve(const std::filesystem::path& profile, const char* conditions) {
  PRIVSQ_ASSIGN_OR_RETURN(const auto oracle, RemoteOracle::Connect(profile));
  QueryRequest batch{.spend = Spend::Rho(1e-4), .as_shares = true};
  std::string sql;
  std::ifstream file(conditions);
  for (std::string line; std::getline(file, line);) {
    PRIVSQ_ASSIGN_OR_RETURN(const Expr condition,
                            ParseSqlCondition(oracle->dataset().schema, line));
    batch.statistics.push_back(Sum(condition));
    absl::StrAppend(&sql, "SELECT COUNT(*) FROM census WHERE ", line, ";");
  }
  const LearnRequest fit{
      .learner = "boosted", .label = Col("income") == "v1", .spend = Spend::Epsilon(0.5)};
  const ReleaseRequest release{.columns = {"age", "sex", "race", "marital", "income"},
                               .way = 2,
                               .spend = Spend::Epsilon(0.5)};
  for (std::string work; std::getline(std::cin, work);) {
    const absl::Time start = absl::Now();
    PRIVSQ_RETURN_IF_ERROR(
        work == "batch" ? oracle->Query(batch).status()
        : work == "sql" ? RunSql(*oracle, sql, {.spend = batch.spend, .fresh = true}).status()
        : work == "fit" ? Learn(*oracle, fit).status()
                        : MakeRelease(*oracle, release).status());
    std::cout << absl::ToDoubleSeconds(absl::Now() - start) << std::endl;
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace privsq

int main(int argc, char** argv) {
  const absl::Status status = argc == 3
                                  ? privsq::Serve(argv[1], argv[2])
                                  : privsq::BadInput("usage: python_driver PROFILE CONDITIONS");
  if (!status.ok()) std::cerr << status.message() << '\n';
  return privsq::ExitStatus(status);
}
