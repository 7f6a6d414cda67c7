// ledger_driver PROFILE CLIENTS REQUESTS STATISTICS: each client sends that many fresh requests,
// one after another, each of that many counts. Prints the median seconds of a request.

#include <algorithm>
#include <chrono>
#include <iostream>
#include <thread>

#include "client/remote/remote_oracle.h"

int main(int argc, char** argv) {
  using Clock = std::chrono::steady_clock;
  if (argc != 5) {
    std::cerr << "usage: ledger_driver PROFILE CLIENTS REQUESTS STATISTICS\n";
    return 2;
  }
  const privsq::Profile profile = privsq::ReadProfile(argv[1]).value();
  const int clients = std::stoi(argv[2]);
  const int requests = std::stoi(argv[3]);
  privsq::QueryRequest request{.spend = privsq::Spend::Rho(1e-7)};
  for (int i = 0; i < std::stoi(argv[4]); ++i)
    request.statistics.push_back(
        privsq::Count().Where(privsq::Col("a") > i % 90 && privsq::Col("b") > i / 90));

  std::vector<std::chrono::duration<double>> times(clients * requests);
  std::vector<std::jthread> threads;
  for (int client = 0; client < clients; ++client)
    threads.emplace_back([&, client] {
      const auto oracle = privsq::RemoteOracle::Connect(profile).value();
      for (int i = 0; i < requests; ++i) {
        const Clock::time_point start = Clock::now();
        oracle->Query(request).value();
        times[client * requests + i] = Clock::now() - start;
      }
    });
  threads.clear();
  std::ranges::sort(times);
  std::cout << times[times.size() / 2].count() << '\n';
}
