// The ledger's tables, as seen from inside one transaction.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "server/ledger/records.h"
#include "server/ledger/store.h"

namespace privsq {

// The store's first error is sticky: later reads find nothing and later writes do nothing. Whoever
// owns the transaction checks status() once, and discards all results if it is an error.
class Books {
 public:
  Books(Store& store, int64_t now) : store_(store), now_(now) {}

  const absl::Status& status() const { return status_; }
  int64_t now() const { return now_; }

  void CreateTables();

  std::string Setting(absl::string_view name);  // Empty if it is not set.
  void Set(absl::string_view name, absl::string_view value);

  Account AccountOf(int64_t id);  // Which must exist.
  std::optional<Account> FindAccount(int64_t parent, absl::string_view name);
  std::vector<Account> AccountsUnder(int64_t parent);
  std::vector<Account> OpenJobs(int64_t expiring_by);
  void Add(Account& account);  // Sets its id.
  void Update(const Account& account);

  int64_t LastSequence();
  std::optional<Line> FindLine(absl::string_view analyst, absl::string_view request_id);
  std::optional<Line> OldestAnswered(int64_t holder);
  int64_t Add(const Line& line);  // Gives it the time and the next sequence, which is returned.
  std::string ReplyOf(int64_t sequence);
  int64_t ReplyBytesOf(int64_t sequence);
  void Settle(int64_t sequence, Line::State state, std::optional<absl::string_view> reply = {});
  void FailRunningLines();
  // Newest first, and without the calls inside jobs.
  std::vector<AuditEntry> EntriesBefore(int64_t holder, int64_t before, int64_t limit);
  // Oldest first, and with them.
  std::vector<AuditEntry> EntriesAfter(int64_t after, int64_t limit);
  // The name of an account whose spend is not the total of its lines and of the accounts below it.
  std::optional<std::string> FindUnbalancedAccount();

  std::optional<DatasetRecord> FindDataset(absl::string_view name);
  void Put(const DatasetRecord& dataset);
  void ImproveSize(absl::string_view dataset, int64_t version, const NoisySize& size);

  std::vector<AnalystRecord> Analysts();
  void Put(const AnalystRecord& analyst);

  std::vector<SpendPoint> SpendPoints(int64_t dataset);
  void AddSpendPoint(int64_t dataset, int64_t loss);

  // What this transaction wrote, for the high-water mark: datasets and grants, in order of writing.
  const std::vector<Account>& updated() const { return updated_; }
  int64_t last_added() const { return last_added_; }

 private:
  using Parameters = std::initializer_list<Store::Parameter>;

  void Read(const char* sql, Parameters parameters,
            absl::FunctionRef<void(const Store::Row&)> each_row);
  void Write(const char* sql, Parameters parameters = {});
  int64_t ReadInteger(const char* sql, Parameters parameters = {});

  template <typename T>
  std::vector<T> ReadAll(const char* sql, Parameters parameters, T (*parse)(const Store::Row&)) {
    std::vector<T> all;
    Read(sql, parameters, [&](const Store::Row& row) { all.push_back(parse(row)); });
    return all;
  }
  template <typename T>
  std::optional<T> ReadOne(const char* sql, Parameters parameters, T (*parse)(const Store::Row&)) {
    std::optional<T> one;
    Read(sql, parameters, [&](const Store::Row& row) { one = parse(row); });
    return one;
  }

  Store& store_;
  int64_t now_;
  absl::Status status_;
  std::vector<Account> updated_;
  int64_t last_added_ = 0;
};

}  // namespace privsq
