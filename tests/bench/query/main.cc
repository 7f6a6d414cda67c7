// The analyst's side of the query benchmark. Reads SQL from standard input.
//
//   query_driver PROFILE time RUNS      prints the median seconds, and then each row of the last
//                                       answer: its statement, labels and interval
//   query_driver PROFILE rate SECONDS   prints the calls a second that 16 clients reach: empty
//                                       ones, and then the query

#include <grpcpp/generic/generic_stub.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <iostream>
#include <iterator>
#include <latch>
#include <thread>

#include "client/remote/remote_oracle.h"
#include "client/sql/sql.h"
#include "common/wire/channel.h"

namespace privsq {
namespace {

using Clock = std::chrono::steady_clock;
using Call = std::function<void()>;

constexpr int kClients = 16;

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// Every call pays for fresh noise, so none is a replay.
AskOptions Options(double rho) {
  return {.spend = Spend::Rho(rho).WithConfidence(0.9999), .fresh = true};
}

void PrintRows(const Results& results) {
  for (size_t statement = 0; statement < results.tables.size(); ++statement) {
    const ResultTable& table = results.tables[statement];
    for (size_t row = 0; row < table.rows(); ++row) {
      std::cout << statement;
      for (const ResultColumn& column : table.columns) {
        const Estimate cell = column.At(row);
        std::cout << '\t' << ToString(cell.low);
        if (column.noisy) std::cout << '\t' << ToString(cell.high);
      }
      std::cout << '\n';
    }
  }
}

void Time(const Profile& profile, const std::string& sql, int runs) {
  const std::unique_ptr<RemoteOracle> oracle = RemoteOracle::Connect(profile).value();
  Results results = RunSql(*oracle, sql, Options(0.001)).value();
  std::vector<double> times;
  while (times.size() < runs) {
    const Clock::time_point start = Clock::now();
    results = RunSql(*oracle, sql, Options(0.001)).value();
    times.push_back(SecondsSince(start));
  }
  std::ranges::sort(times);
  std::cout << times[times.size() / 2] << '\n';
  PrintRows(results);
}

// Each client has a thread and a connection of its own, and waits for each reply.
double Rate(double seconds, const std::function<Call()>& connect) {
  std::latch ready(kClients + 1);
  std::atomic<bool> stop = false;
  std::atomic<int64_t> calls = 0;
  std::vector<std::jthread> clients;
  while (clients.size() < kClients) {
    clients.emplace_back([&, call = connect()] {
      call();
      ready.arrive_and_wait();
      for (; !stop; ++calls) call();
    });
  }
  ready.arrive_and_wait();
  const Clock::time_point start = Clock::now();
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  stop = true;
  return static_cast<double>(calls) / SecondsSince(start);
}

// A call whose request has no bytes.
Call EmptyCall(const Profile& profile, const std::string& method) {
  return [method, stub = std::make_shared<grpc::GenericStub>(OpenChannel(profile)),
          queue = std::make_shared<grpc::CompletionQueue>()] {
    const grpc::Slice nothing;
    grpc::ClientContext context;
    grpc::ByteBuffer reply;
    grpc::Status status;
    const auto call =
        stub->PrepareUnaryCall(&context, method, grpc::ByteBuffer(&nothing, 1), queue.get());
    call->StartCall();
    call->Finish(&reply, &status, &reply);
    void* tag = nullptr;
    bool done = false;
    if (!queue->Next(&tag, &done) || !status.ok()) throw std::runtime_error(status.error_message());
  };
}

void Rates(const Profile& profile, const std::string& sql, double seconds) {
  // gRPC serves the health check on other threads than our own calls, so the quicker one counts.
  double empty = 0;
  for (const char* method : {"/grpc.health.v1.Health/Check", "/privsq.v1.Oracle/GetBudget"}) {
    empty = std::max(empty, Rate(seconds, [&] { return EmptyCall(profile, method); }));
  }
  const SqlBatch query = SqlBatch::Parse(sql).value();
  const double queries = Rate(seconds, [&]() -> Call {
    const std::shared_ptr<RemoteOracle> oracle = RemoteOracle::Connect(profile).value();
    return [oracle, &query] { query.Run(*oracle, Options(1e-6)).value(); };
  });
  std::cout << empty << '\t' << queries << '\n';
}

}  // namespace
}  // namespace privsq

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: query_driver PROFILE time RUNS | query_driver PROFILE rate SECONDS\n";
    return 2;
  }
  const privsq::Profile profile = privsq::ReadProfile(argv[1]).value();
  const std::string sql(std::istreambuf_iterator<char>(std::cin), {});
  if (argv[2] == std::string("time")) {
    privsq::Time(profile, sql, std::stoi(argv[3]));
  } else {
    privsq::Rates(profile, sql, std::stod(argv[3]));
  }
}
