// What a ledger records. All of it is public. The enums' numbers are stored.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "common/model/budget.h"
#include "common/model/dataset.h"

namespace privsq {

inline constexpr int64_t kMicrosPerSecond = 1'000'000;

inline Cost Lesser(Cost a, Cost b) {
  return {std::min(a.loss, b.loss), std::min(a.delta, b.delta)};
}

// Accounts form a tree: a dataset's cap, over analysts' grants, over jobs.
struct Account {
  enum class Kind : uint8_t {
    kDataset = 1,
    kGrant,
    kJob,   // Its cap is reserved in the accounts above it, and its spending counts there.
    kView,  // Paid for in full on opening. Its amounts are the view's own pure epsilons.
  };
  enum class State : uint8_t { kOpen = 1, kClosed, kExpired };  // A revoked grant is closed.

  int64_t id = 0;
  int64_t parent = 0;  // 0 for a dataset.
  Kind kind = Kind::kDataset;
  std::string name;  // The dataset's, the analyst's or the job's.
  State state = State::kOpen;
  Cost cap;
  Cost spent;            // Never falls.
  Cost reserved;         // What the open jobs below have yet to spend.
  int64_t expires = 0;   // Of a job, in Unix microseconds.
  int64_t requests = 0;  // Of a grant: its lines, those inside jobs included.
  int64_t max_requests = 0;
  int64_t stored_kib = 0;  // Of a grant: its stored replies, each rounded down.

  bool open() const { return state == State::kOpen; }
  // A grant may have been lowered to less than it had spent.
  Cost left() const {
    const Cost rest = cap - spent - reserved;
    return {std::max<int64_t>(rest.loss, 0), std::max<int64_t>(rest.delta, 0)};
  }
};

// One request, one job, or one act of the curator. Lines are never removed.
struct Line {
  enum class State : uint8_t {
    kRunning = 1,
    kAnswered,
    kFailed,  // Charged, and never answered.
    kAged,    // Answered, but the reply is no longer stored.
    kDone,    // There never was a reply to store.
  };

  int64_t sequence = 0;
  int64_t unix_micros = 0;
  int64_t holder = 0;  // The grant, or the dataset where that pays. 0 if it concerns neither.
  int64_t payer = 0;   // The holder, or one of its jobs.
  int64_t opened = 0;  // The job that this line opened.
  std::string analyst;
  std::string request_id;  // Empty for the curator's acts.
  std::string digest;      // Of the request.
  std::string call;
  std::string summary;
  Cost cost;
  State state = State::kDone;
};

// A line as the curator reads it.
struct AuditEntry {
  HistoryEntry entry;  // The line that opened a job shows all that the job holds or has spent.
  std::string dataset;
  std::string job;  // That paid for it.
  Cost charged;     // What this line alone added to the dataset's spend.
};

// The version of a dataset that is being served.
struct DatasetRecord {
  std::string name;
  Guarantee guarantee;
  int64_t version = 0;  // 0 until a first load has finished.
  int64_t max_rows = 1;
  NoisySize size;
  int64_t capacity = 0;  // That scans are padded to.
  std::string schema;    // A Table Schema.
  std::string table;     // The name of the encoded table's file.
  std::string origin;    // How the file was read, for a reload to do the same.
};

struct AnalystRecord {
  std::string name;
  // What this analyst's certificates name. Revoking clears it, and the next grant draws a new one,
  // so that no old certificate ever works again.
  std::string credential;
  int64_t expires = 0;  // Of the newest certificate, in Unix microseconds.
};

// A dataset's spend at one time.
struct SpendPoint {
  int64_t unix_micros = 0;
  int64_t loss = 0;
};

}  // namespace privsq
