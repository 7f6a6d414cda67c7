#include "tests/support/server/test_server.h"

#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <thread>

#include "absl/strings/str_replace.h"
#include "common/model/files.h"
#include "common/model/json.h"
#include "tests/support/status.h"

namespace privsq::testing {
namespace {

void MustRun(const std::vector<std::string>& command) {
  const Outcome outcome = RunProgram(command);
  if (outcome.status != 0)
    throw std::runtime_error(command[0] + " " + command[1] + " failed: " + outcome.err);
}

std::string Quoted(const std::string& text) {
  return '"' + absl::StrReplaceAll(text, {{"\"", "\"\""}}) + '"';
}

// Written here, so that tests of the product's writer and reader do not check them against each
// other.
void WriteCsv(const Table& table, const std::filesystem::path& path) {
  constexpr int64_t kRun = 4096;
  const std::vector<Field>& fields = table.schema().fields;
  std::ofstream file(path, std::ios::binary);
  for (size_t i = 0; i < fields.size(); ++i)
    file << Quoted(fields[i].name) << (i + 1 < fields.size() ? ',' : '\n');
  for (int64_t first = 0; first < table.rows(); first += kRun) {
    std::vector<std::string> lines(std::min(kRun, table.rows() - first));
    for (int column = 0; column < fields.size(); ++column) {
      const Field& field = fields[column];
      const Cells cells = table.Read(column, first, static_cast<int64_t>(lines.size()));
      for (size_t row = 0; row < lines.size(); ++row) {
        if (cells.is_missing(row)) {
          lines[row] += "NULL";
        } else {
          const std::string text =
              field.open() ? cells.texts[row] : ToString(field.ValueOfRank(cells.ranks[row]));
          lines[row] += field.type == Type::kString ? Quoted(text) : text;
        }
        lines[row] += column + 1 < fields.size() ? ',' : '\n';
      }
    }
    for (const std::string& line : lines) file << line;
  }
}

}  // namespace

TestServer::TestServer(const std::vector<std::string>& init_flags) { Init(init_flags); }

TestServer::TestServer(const Table& table, const Guarantee& guarantee) {
  Schema schema = table.schema();
  schema.missing_values = {"NULL"};
  Must(WriteFile(files_ / "schema.json", DumpJson(ToJson(schema))));
  WriteCsv(table, files_ / "test.csv");
  Init({"--data", files_ / "test.csv", "--schema", files_ / "schema.json", "--no-draft",
        "--epsilon", ToString(Value(guarantee.epsilon)), "--delta",
        ToString(Value(guarantee.delta))});
}

void TestServer::Init(const std::vector<std::string>& flags) {
  std::vector<std::string> command = {"privsqd", "init", directory()};
  command.insert(command.end(), flags.begin(), flags.end());
  MustRun(command);
  Grant("alice", 1);
  Start();
}

void TestServer::Grant(const std::string& analyst, double share) {
  MustRun({"privsqd", "grant", directory(), analyst, "--share", ToString(Value(share)), "--out",
           profile(analyst)});
}

void TestServer::Start() {
  constexpr absl::string_view kReady = "listening on ";
  process_ = std::make_unique<Process>(
      std::vector<std::string>{"privsqd", "serve", directory(), "--listen", address_});
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (process_->running() && std::chrono::steady_clock::now() < give_up) {
    const std::string out = process_->out();
    const size_t start = out.find(kReady.data());
    if (const size_t end = out.find('\n', start); end != std::string::npos) {
      address_ = out.substr(start + kReady.size(), end - start - kReady.size());
      return;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  throw std::runtime_error("privsqd serve did not start: " + process_->err());
}

Outcome TestServer::Stop(int signal) { return process_->Stop(signal); }

std::unique_ptr<RemoteOracle> TestServer::Connect(const std::string& analyst,
                                                  ConnectOptions options) const {
  options.server = address_;
  return Must(RemoteOracle::Connect(profile(analyst), std::move(options)));
}

Outcome TestServer::Privsq(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), {"env", "PRIVSQ_PROFILE=" + profile().string(),
                                       "PRIVSQ_SERVER=" + address_, ProgramPath("privsq")});
  return RunProgram(std::move(arguments));
}

}  // namespace privsq::testing
