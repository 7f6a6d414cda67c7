// The real privsqd, on loopback, in a folder that is removed afterwards. Link privsq_test_server.
// Anything that goes wrong in set-up throws, which fails the test.
#pragma once

#include <csignal>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "client/remote/remote_oracle.h"
#include "common/table/table.h"
#include "tests/support/process.h"

namespace privsq::testing {

class TestServer {
 public:
  // Runs `privsqd init DIR` with `init_flags`, grants the whole cap to "alice", and starts serving.
  explicit TestServer(const std::vector<std::string>& init_flags);
  // The same for the dataset "test", which holds `table`.
  TestServer(const Table& table, const Guarantee& guarantee);

  // A new connection, as `analyst`.
  std::unique_ptr<RemoteOracle> Connect(const std::string& analyst = "alice",
                                        ConnectOptions options = {}) const;
  void Grant(const std::string& analyst, double share);
  // Runs `privsq` with `arguments`, as alice.
  Outcome Privsq(std::vector<std::string> arguments) const;

  Outcome Stop(int signal = SIGTERM);
  // Serves again, at the same address.
  void Start();

  std::filesystem::path directory() const { return files_ / "curator"; }
  std::filesystem::path profile(const std::string& analyst = "alice") const {
    return files_ / (analyst + ".json");
  }
  const std::string& address() const { return address_; }
  Process& process() { return *process_; }

 private:
  void Init(const std::vector<std::string>& flags);

  TempDir files_;
  std::string address_ = "127.0.0.1:0";
  std::unique_ptr<Process> process_;
};

}  // namespace privsq::testing
