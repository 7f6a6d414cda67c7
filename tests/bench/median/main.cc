// Asks a server for private medians of the column "x", and prints each one's seconds and value.
//
//   median_bench PROFILE RUNS
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "client/remote/remote_oracle.h"

namespace privsq {
namespace {

absl::Status Measure(const std::filesystem::path& profile, int runs) {
  PRIVSQ_ASSIGN_OR_RETURN(const std::unique_ptr<RemoteOracle> oracle,
                          RemoteOracle::Connect(profile));
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    PRIVSQ_ASSIGN_OR_RETURN(
        const QuantileReply reply,
        oracle->Quantile({.value = Col("x"), .ranks = {0.5}, .spend = Spend::Epsilon(1)}));
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    std::printf("%f %s\n", took.count(), ToString(reply.values[0]).c_str());
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace privsq

int main(int argc, char** argv) {
  const absl::Status status = argc == 3 ? privsq::Measure(argv[1], std::atoi(argv[2]))
                                        : privsq::BadInput("give a profile and a number of runs");
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return privsq::ExitStatus(status);
}
