#include "server/ledger/books.h"

namespace privsq {
namespace {

using Row = Store::Row;
using Text = absl::string_view;

constexpr const char* kTables[] = {
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT",

    R"(CREATE TABLE accounts (
         id INTEGER PRIMARY KEY, parent INTEGER, kind INTEGER, name TEXT, state INTEGER,
         cap_loss INTEGER, cap_delta INTEGER,
         spent_loss INTEGER CHECK (spent_loss >= 0), spent_delta INTEGER CHECK (spent_delta >= 0),
         reserved_loss INTEGER CHECK (reserved_loss >= 0),
         reserved_delta INTEGER CHECK (reserved_delta >= 0),
         expires INTEGER, requests INTEGER, max_requests INTEGER, stored_kib INTEGER,
         UNIQUE (parent, name)) STRICT)",
    "CREATE INDEX open_jobs ON accounts (expires) WHERE state = 1 AND kind >= 3",

    // The reply comes last, so that reading the rest never walks its pages.
    R"(CREATE TABLE lines (
         sequence INTEGER PRIMARY KEY, unix_micros INTEGER, holder INTEGER, payer INTEGER,
         opened INTEGER, analyst TEXT, request_id TEXT, digest BLOB, call TEXT, summary TEXT,
         loss INTEGER CHECK (loss >= 0), delta INTEGER CHECK (delta >= 0), state INTEGER,
         reply BLOB, UNIQUE (analyst, request_id)) STRICT)",
    "CREATE INDEX history ON lines (payer, sequence)",
    "CREATE INDEX answered ON lines (holder, sequence) WHERE state = 2",

    R"(CREATE TABLE datasets (
         name TEXT PRIMARY KEY, epsilon REAL, delta REAL, version INTEGER, max_rows INTEGER,
         size_rows REAL, size_scale REAL, capacity INTEGER, schema_json TEXT, table_file TEXT,
         origin TEXT) STRICT)",
    "CREATE TABLE analysts (name TEXT PRIMARY KEY, credential TEXT, expires INTEGER) STRICT",
    "CREATE TABLE spend_points (dataset INTEGER, unix_micros INTEGER, loss INTEGER) STRICT",
};

#define PRIVSQ_SELECT_LINES                                                                  \
  "SELECT sequence, unix_micros, holder, payer, opened, analyst, request_id, digest, call, " \
  "summary, loss, delta, state FROM lines "

#define PRIVSQ_SELECT_ENTRIES                                                                   \
  "SELECT l.sequence, l.unix_micros, l.holder, l.payer, l.opened, l.analyst, l.request_id, "    \
  "l.digest, l.call, l.summary, l.loss, l.delta, l.state, COALESCE(d.name, h.name), p.kind, "   \
  "p.name, j.kind, j.state, j.cap_loss, j.cap_delta, j.spent_loss, j.spent_delta FROM lines l " \
  "LEFT JOIN accounts h ON h.id = l.holder LEFT JOIN accounts d ON d.id = h.parent "            \
  "LEFT JOIN accounts p ON p.id = l.payer LEFT JOIN accounts j ON j.id = l.opened "

template <typename Enum>
int64_t Number(Enum value) {
  return static_cast<int64_t>(value);
}

Cost CostAt(const Row& row, int column) { return {row.Integer(column), row.Integer(column + 1)}; }

Account ParseAccount(const Row& row) {
  return {.id = row.Integer(0),
          .parent = row.Integer(1),
          .kind = static_cast<Account::Kind>(row.Integer(2)),
          .name = row.Bytes(3),
          .state = static_cast<Account::State>(row.Integer(4)),
          .cap = CostAt(row, 5),
          .spent = CostAt(row, 7),
          .reserved = CostAt(row, 9),
          .expires = row.Integer(11),
          .requests = row.Integer(12),
          .max_requests = row.Integer(13),
          .stored_kib = row.Integer(14)};
}

Line ParseLine(const Row& row) {
  return {.sequence = row.Integer(0),
          .unix_micros = row.Integer(1),
          .holder = row.Integer(2),
          .payer = row.Integer(3),
          .opened = row.Integer(4),
          .analyst = row.Bytes(5),
          .request_id = row.Bytes(6),
          .digest = row.Bytes(7),
          .call = row.Bytes(8),
          .summary = row.Bytes(9),
          .cost = CostAt(row, 10),
          .state = static_cast<Line::State>(row.Integer(12))};
}

const char* StateName(Line::State state) {
  if (state == Line::State::kRunning) return "running";
  if (state == Line::State::kFailed) return "failed";
  return state == Line::State::kDone ? "done" : "answered";
}

AuditEntry ParseEntry(const Row& row) {
  const Line line = ParseLine(row);
  AuditEntry audit{.entry = {line.sequence, line.unix_micros, line.analyst, line.request_id,
                             line.call, line.summary, line.cost, StateName(line.state)},
                   .dataset = row.Bytes(13)};
  if (line.payer != line.holder) audit.job = row.Bytes(15);
  if (row.Integer(14) != Number(Account::Kind::kView)) audit.charged = line.cost;
  if (line.opened != 0 && line.state != Line::State::kFailed) {
    const bool open = row.Integer(17) == Number(Account::State::kOpen);
    audit.entry.state = open ? "open" : "closed";
    if (row.Integer(16) == Number(Account::Kind::kJob))
      audit.entry.cost = CostAt(row, open ? 18 : 20);
  }
  return audit;
}

DatasetRecord ParseDataset(const Row& row) {
  return {.name = row.Bytes(0),
          .guarantee = {row.Real(1), row.Real(2)},
          .version = row.Integer(3),
          .max_rows = row.Integer(4),
          .size = {row.Real(5), row.Real(6)},
          .capacity = row.Integer(7),
          .schema = row.Bytes(8),
          .table = row.Bytes(9),
          .origin = row.Bytes(10)};
}

AnalystRecord ParseAnalyst(const Row& row) { return {row.Bytes(0), row.Bytes(1), row.Integer(2)}; }
SpendPoint ParsePoint(const Row& row) { return {row.Integer(0), row.Integer(1)}; }
std::string ParseBytes(const Row& row) { return row.Bytes(0); }

}  // namespace

void Books::Read(const char* sql, Parameters parameters,
                 absl::FunctionRef<void(const Row&)> each_row) {
  if (status_.ok()) status_ = store_.Run(sql, {parameters.begin(), parameters.size()}, each_row);
}

void Books::Write(const char* sql, Parameters parameters) {
  Read(sql, parameters, [](const Row&) {});
}

int64_t Books::ReadInteger(const char* sql, Parameters parameters) {
  int64_t value = 0;
  Read(sql, parameters, [&value](const Row& row) { value = row.Integer(0); });
  return value;
}

void Books::CreateTables() {
  for (const char* sql : kTables) Write(sql);
}

std::string Books::Setting(Text name) {
  return ReadOne("SELECT value FROM settings WHERE name = ?1", {name}, ParseBytes).value_or("");
}

void Books::Set(Text name, Text value) {
  Write("INSERT INTO settings VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET value = ?2",
        {name, value});
}

Account Books::AccountOf(int64_t id) {
  std::optional<Account> account =
      ReadOne("SELECT * FROM accounts WHERE id = ?1", {id}, ParseAccount);
  if (!account) status_.Update(absl::DataLossError("an account is missing"));
  return std::move(account).value_or(Account{});
}

std::optional<Account> Books::FindAccount(int64_t parent, Text name) {
  return ReadOne("SELECT * FROM accounts WHERE parent = ?1 AND name = ?2", {parent, name},
                 ParseAccount);
}

std::vector<Account> Books::AccountsUnder(int64_t parent) {
  return ReadAll("SELECT * FROM accounts WHERE parent = ?1 ORDER BY name", {parent}, ParseAccount);
}

std::vector<Account> Books::OpenJobs(int64_t expiring_by) {
  return ReadAll("SELECT * FROM accounts WHERE state = 1 AND kind >= 3 AND expires <= ?1",
                 {expiring_by}, ParseAccount);
}

void Books::Add(Account& account) {
  account.id = ReadInteger("SELECT MAX(id) FROM accounts") + 1;
  Write("INSERT INTO accounts VALUES (?1, ?2, ?3, ?4, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)",
        {account.id, account.parent, Number(account.kind), Text(account.name)});
  Update(account);
}

void Books::Update(const Account& a) {
  Write(R"(UPDATE accounts SET state = ?2, cap_loss = ?3, cap_delta = ?4, spent_loss = ?5,
             spent_delta = ?6, reserved_loss = ?7, reserved_delta = ?8, expires = ?9,
             requests = ?10, max_requests = ?11, stored_kib = ?12 WHERE id = ?1)",
        {a.id, Number(a.state), a.cap.loss, a.cap.delta, a.spent.loss, a.spent.delta,
         a.reserved.loss, a.reserved.delta, a.expires, a.requests, a.max_requests, a.stored_kib});
  if (a.kind <= Account::Kind::kGrant) updated_.push_back(a);
}

int64_t Books::LastSequence() {
  return last_added_ != 0 ? last_added_ : ReadInteger("SELECT MAX(sequence) FROM lines");
}

std::optional<Line> Books::FindLine(Text analyst, Text request_id) {
  return ReadOne(PRIVSQ_SELECT_LINES "WHERE analyst = ?1 AND request_id = ?2",
                 {analyst, request_id}, ParseLine);
}

std::optional<Line> Books::OldestAnswered(int64_t holder) {
  return ReadOne(PRIVSQ_SELECT_LINES "WHERE holder = ?1 AND state = 2 ORDER BY sequence LIMIT 1",
                 {holder}, ParseLine);
}

int64_t Books::Add(const Line& line) {
  last_added_ = LastSequence() + 1;
  Write(
      "INSERT INTO lines VALUES (?1, ?2, ?3, ?4, ?5, ?6, NULLIF(?7, ''), ?8, ?9, ?10, ?11, ?12, "
      "?13, NULL)",
      {last_added_, now_, line.holder, line.payer, line.opened, Text(line.analyst),
       Text(line.request_id), Store::Blob{line.digest}, Text(line.call), Text(line.summary),
       line.cost.loss, line.cost.delta, Number(line.state)});
  return last_added_;
}

std::string Books::ReplyOf(int64_t sequence) {
  return ReadOne("SELECT reply FROM lines WHERE sequence = ?1", {sequence}, ParseBytes)
      .value_or("");
}

int64_t Books::ReplyBytesOf(int64_t sequence) {
  return ReadInteger("SELECT LENGTH(reply) FROM lines WHERE sequence = ?1", {sequence});
}

void Books::Settle(int64_t sequence, Line::State state, std::optional<Text> reply) {
  Write("UPDATE lines SET state = ?2, reply = ?3 WHERE sequence = ?1",
        {sequence, Number(state), reply ? Store::Blob{*reply} : Store::Parameter()});
}

void Books::FailRunningLines() { Write("UPDATE lines SET state = 3 WHERE state = 1"); }

std::vector<AuditEntry> Books::EntriesBefore(int64_t holder, int64_t before, int64_t limit) {
  return ReadAll(PRIVSQ_SELECT_ENTRIES
                 "WHERE l.payer = ?1 AND l.sequence < ?2 ORDER BY l.sequence DESC LIMIT ?3",
                 {holder, before, limit}, ParseEntry);
}

std::vector<AuditEntry> Books::EntriesAfter(int64_t after, int64_t limit) {
  return ReadAll(PRIVSQ_SELECT_ENTRIES "WHERE l.sequence > ?1 ORDER BY l.sequence LIMIT ?2",
                 {after, limit}, ParseEntry);
}

std::optional<std::string> Books::FindUnbalancedAccount() {
  // Each account's recorded amounts count negatively, against what should make them up.
  return ReadOne(R"(
      SELECT a.name FROM (
        SELECT payer AS id, SUM(loss) AS loss, SUM(delta) AS delta, 0 AS held_loss, 0 AS held_delta
          FROM lines GROUP BY payer
        UNION ALL SELECT id, -spent_loss, -spent_delta, -reserved_loss, -reserved_delta
          FROM accounts
        UNION ALL SELECT parent, spent_loss, spent_delta, reserved_loss, reserved_delta
          FROM accounts WHERE kind IN (2, 3)
        UNION ALL SELECT parent, 0, 0, cap_loss - spent_loss, cap_delta - spent_delta
          FROM accounts WHERE kind = 3 AND state = 1
      ) AS parts LEFT JOIN accounts a ON a.id = parts.id GROUP BY parts.id, a.name
      HAVING SUM(loss) <> 0 OR SUM(delta) <> 0 OR SUM(held_loss) <> 0 OR SUM(held_delta) <> 0)",
                 {}, ParseBytes);
}

std::optional<DatasetRecord> Books::FindDataset(Text name) {
  return ReadOne("SELECT * FROM datasets WHERE name = ?1", {name}, ParseDataset);
}

void Books::Put(const DatasetRecord& d) {
  Write("DELETE FROM datasets WHERE name = ?1", {Text(d.name)});
  Write("INSERT INTO datasets VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)",
        {Text(d.name), d.guarantee.epsilon, d.guarantee.delta, d.version, d.max_rows, d.size.rows,
         d.size.scale, d.capacity, Text(d.schema), Text(d.table), Text(d.origin)});
}

void Books::ImproveSize(Text dataset, int64_t version, const NoisySize& size) {
  Write(
      "UPDATE datasets SET size_rows = ?3, size_scale = ?4 "
      "WHERE name = ?1 AND version = ?2 AND size_scale > ?4",
      {dataset, version, size.rows, size.scale});
}

std::vector<AnalystRecord> Books::Analysts() {
  return ReadAll("SELECT * FROM analysts ORDER BY name", {}, ParseAnalyst);
}

void Books::Put(const AnalystRecord& analyst) {
  Write(
      "INSERT INTO analysts VALUES (?1, ?2, ?3) "
      "ON CONFLICT (name) DO UPDATE SET credential = ?2, expires = ?3",
      {Text(analyst.name), Text(analyst.credential), analyst.expires});
}

std::vector<SpendPoint> Books::SpendPoints(int64_t dataset) {
  return ReadAll("SELECT unix_micros, loss FROM spend_points WHERE dataset = ?1 ORDER BY loss",
                 {dataset}, ParsePoint);
}

void Books::AddSpendPoint(int64_t dataset, int64_t loss) {
  Write("INSERT INTO spend_points VALUES (?1, ?2, ?3)", {dataset, now_, loss});
}

}  // namespace privsq
