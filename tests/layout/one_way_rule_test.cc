// The one-way rule of docs/architecture.md, checked on the includes.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/support/paths.h"

namespace privsq {
namespace {

using Names = std::set<std::string>;

// What each component may include directly. It may also include whatever those may.
const std::map<std::string, Names> kMayUse = {
    {"common/model", {}},
    {"common/wire", {"common/model"}},
    {"common/table", {"common/model"}},
    {"common/scan", {"common/table"}},
    {"common/load", {"common/table"}},

    {"server/noise", {"common/model"}},
    {"server/plan", {"common/model"}},
    {"server/ledger", {"server/plan"}},
    {"server/vault", {"server/ledger", "server/noise", "common/scan"}},
    {"server/draft", {"server/vault", "common/load"}},
    {"server/curator", {"server/draft", "common/wire"}},
    {"server/rpc", {"server/curator"}},
    {"server/console", {"server/curator"}},
    {"server/main", {"server/rpc", "server/console"}},

    {"client/oracle", {"common/scan"}},
    {"client/remote", {"client/oracle", "common/wire"}},
    {"client/stats", {"client/oracle"}},
    {"client/sql", {"client/stats"}},
    {"client/learn", {"client/stats"}},
    {"client/fit", {"client/learn"}},
    {"client/private_learn", {"client/learn"}},
    {"client/release", {"client/learn"}},
    {"client/synth", {"client/release"}},
    {"client/catalog", {"client/fit", "client/private_learn", "client/synth"}},
    {"client/cli", {"client/catalog", "client/sql", "client/remote", "common/load"}},
    {"client/python", {"client/catalog", "client/sql", "client/remote", "common/load"}},
};

const Names kMayUseGrpc = {"common/wire", "server/rpc", "client/remote"};
// On the server, these alone hold rows.
const Names kMayHoldRows = {"server/vault", "server/draft", "server/curator", "server/main"};

std::string ComponentOf(const std::string& path) {
  const std::vector<std::string> parts = absl::StrSplit(path, '/');
  return parts.size() > 2 ? parts[0] + "/" + parts[1] : "";
}

bool Reaches(const std::string& from, const std::string& to) {
  if (from == to) return true;
  const auto uses = kMayUse.find(from);
  return uses != kMayUse.end() && std::any_of(uses->second.begin(), uses->second.end(),
                                              [&](const auto& next) { return Reaches(next, to); });
}

bool Allowed(const std::string& file, const std::string& header) {
  const std::string from = ComponentOf(file);
  const std::string to = ComponentOf(header);
  const bool generated = absl::StartsWith(header, "grpc") ||
                         absl::StartsWith(header, "google/protobuf") ||
                         absl::StartsWith(header, "privsq/v1/") ||
                         (to == "common/wire" && header != "common/wire/stored.h");
  if (generated && !kMayUseGrpc.contains(from)) return false;
  if (absl::StartsWith(header, "tests/")) return false;
  if (!absl::StartsWith(to, "common/") && !absl::StartsWith(to, "server/") &&
      !absl::StartsWith(to, "client/"))
    return true;
  if (absl::StartsWith(from, "server/") && (to == "common/table" || to == "common/scan") &&
      !kMayHoldRows.contains(from)) {
    return false;
  }
  return Reaches(from, to);
}

TEST(OneWayRuleTest, HoldsForEveryInclude) {
  int includes = 0;
  for (const char* top : {"common", "server", "client"}) {
    for (const auto& entry :
         std::filesystem::recursive_directory_iterator(testing::SourceDir() / top)) {
      if (entry.path().extension() != ".h" && entry.path().extension() != ".cc") continue;
      const std::string file = entry.path().lexically_relative(testing::SourceDir());
      EXPECT_TRUE(kMayUse.contains(ComponentOf(file))) << file << " is in no known component";
      std::ifstream source(entry.path());
      for (std::string line; std::getline(source, line);) {
        if (!absl::StartsWith(line, "#include ")) continue;
        const std::vector<std::string> parts = absl::StrSplit(line, absl::ByAnyChar("\"<>"));
        if (parts.size() < 2) continue;
        EXPECT_TRUE(Allowed(file, parts[1])) << file << " includes " << parts[1];
        ++includes;
      }
    }
  }
  EXPECT_GT(includes, 100);
}

TEST(OneWayRuleTest, CatchesEachKindOfBreach) {
  EXPECT_FALSE(Allowed("client/learn/x.cc", "server/vault/vault.h"));
  EXPECT_FALSE(Allowed("client/learn/x.cc", "client/remote/remote_oracle.h"));
  EXPECT_FALSE(Allowed("server/plan/x.cc", "common/table/table.h"));
  EXPECT_FALSE(Allowed("server/rpc/x.cc", "common/scan/scan.h"));
  EXPECT_FALSE(Allowed("server/ledger/x.cc", "server/vault/vault.h"));
  EXPECT_FALSE(Allowed("server/curator/x.cc", "privsq/v1/oracle.pb.h"));
  EXPECT_FALSE(Allowed("server/vault/x.cc", "tests/support/seeded_random.h"));
}

}  // namespace
}  // namespace privsq
