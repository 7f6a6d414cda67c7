// What `query`, `cdf` and `describe` share: where the answers come from, and how they are shown.
#pragma once

#include <string>

#include "client/cli/cli.h"
#include "client/stats/results.h"

namespace privsq::cli {

class AskingCommand : public Command {
 protected:
  void DeclareShared(Flags& flags);

  // Checks the flags, and connects to the curator or opens the release.
  absl::Status Open(const std::string& usual_dataset = "");
  Oracle& oracle() { return session_.oracle(); }
  // The condition of a --where flag, which may be absent.
  absl::StatusOr<Expr> Filter(const std::string& where);

  absl::Status Show(const absl::StatusOr<Results>& results);
  virtual void PrintTables(const std::vector<ResultTable>& tables);

  SpendFlags spend_;
  AskOptions options_;

 private:
  void ShowJson(const Results& results, const Charge& charge);
  void ShowQuote(const Receipt& receipt);

  Session session_;
  bool csv_ = false;
};

}  // namespace privsq::cli
