// A curator's server, as an oracle.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "client/oracle/oracle.h"
#include "common/model/profile.h"

namespace privsq {

struct ConnectOptions {
  std::string server;   // HOST:PORT, instead of the profile's.
  std::string dataset;  // Needed only where several are granted.
  // How long a call keeps trying when the server is away or busy. Every try has the same request
  // id, so it is charged once and has one answer.
  std::chrono::milliseconds patience = std::chrono::seconds(30);
  // Polled ten times a second while a call waits. An error abandons the call and is returned from
  // it. What the server has already charged stays charged.
  std::function<absl::Status()> interrupt;
};

// Threads may share one.
class RemoteOracle final : public ExtendedOracle {
 public:
  static absl::StatusOr<std::unique_ptr<RemoteOracle>> Connect(const Profile& profile,
                                                               ConnectOptions options = {});
  static absl::StatusOr<std::unique_ptr<RemoteOracle>> Connect(const std::filesystem::path& profile,
                                                               ConnectOptions options = {});
  // The datasets that `profile` has a grant on.
  static absl::StatusOr<std::vector<Dataset>> Datasets(const Profile& profile,
                                                       ConnectOptions options = {});

  ~RemoteOracle() override;

  // As last seen. It follows a better size or a reload, and a reference that was taken before stays
  // valid, with the facts of its time.
  const Dataset& dataset() const override;
  // Asks the server for them again.
  absl::Status Refresh();

  absl::StatusOr<Balance> Budget();
  absl::StatusOr<HistoryPage> History(int64_t before = 0, int32_t limit = 0);

  absl::StatusOr<QueryReply> Query(const QueryRequest& request) override;
  absl::StatusOr<SelectReply> Select(const SelectRequest& request) override;
  absl::StatusOr<QuantileReply> Quantile(const QuantileRequest& request) override;
  absl::StatusOr<FrequentReply> Frequent(const FrequentRequest& request) override;
  absl::StatusOr<OpenJobReply> OpenJob(const OpenJobRequest& request) override;
  absl::StatusOr<CloseJobReply> CloseJob(const std::string& job) override;

 private:
  struct State;
  explicit RemoteOracle(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace privsq
