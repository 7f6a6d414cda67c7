// The commands that change grants, and backups.
#include <unistd.h>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/model/printable.h"
#include "nlohmann/json.hpp"
#include "server/curator/backup.h"
#include "server/main/access.h"
#include "server/main/commands.h"

namespace privsq {
namespace {

namespace fs = std::filesystem;

// Checked before anything changes, so that a slip in a flag leaves no grant without a profile.
absl::StatusOr<fs::path> ProfileFile(const std::string& analyst, const ProfileFlags& flags) {
  PRIVSQ_RETURN_IF_ERROR(CheckName("an analyst", analyst));
  if (!flags.address.empty()) PRIVSQ_RETURN_IF_ERROR(CheckAddress(flags.address));
  if (flags.out == "-" || flags.out == "/dev/stdout") return fs::path();
  const fs::path file = flags.out.empty() ? analyst + ".json" : flags.out;
  std::error_code error;
  if (fs::is_directory(file, error) ||
      access((fs::exists(file, error) ? file : fs::absolute(file).parent_path()).c_str(), W_OK) !=
          0)
    return BadInput("cannot write ", file.string(), "; name another file with --out");
  if (flags.out.empty() && fs::exists(file, error) && !ReadProfile(file).ok())
    return BadInput(file.string(), " exists and is not a profile; name a file with --out");
  return file;
}

// `news` is printed unless the profile itself goes to standard output.
absl::Status Issue(Admin& admin, const std::string& analyst, const ProfileFlags& flags,
                   const fs::path& file, const std::string& news) {
  PRIVSQ_ASSIGN_OR_RETURN(const Profile profile, admin.Certify(analyst, flags.address, flags.days));
  if (file.empty()) {
    Say(ProfileToJson(profile));
    return absl::OkStatus();
  }
  PRIVSQ_RETURN_IF_ERROR(WriteProfile(file, profile));
  Say(
      absl::StrFormat("%sWrote %s, for %s and good for %d days. It holds a private key: give it to "
                      "%s alone.\n",
                      news, file.string(), profile.server, flags.days, analyst));
  return absl::OkStatus();
}

absl::StatusOr<SpentSince> ParseSpent(const Json& status, const std::string& text) {
  const size_t equals = text.rfind('=');
  const bool named = equals != std::string::npos;
  double share = 0;
  if (!absl::SimpleAtod(named ? text.substr(equals + 1) : text, &share) ||
      !(share >= 0 && share <= 1))
    return BadInput("--spent takes a share of the cap from 0 to 1, such as adult=0.02; got ",
                    Quoted(text));
  PRIVSQ_ASSIGN_OR_RETURN(const Json dataset,
                          ChooseDataset(status, named ? text.substr(0, equals) : ""));
  const Cost cap = GuaranteeIn(dataset).Cap();
  return SpentSince{dataset.at("name").get<std::string>(),
                    cap - cap.Share(1 - share)};  // Rounds up.
}

}  // namespace

absl::Status GrantCommand(const Directory& directory, const GrantTerms& terms,
                          const ProfileFlags& profile) {
  PRIVSQ_ASSIGN_OR_RETURN(const fs::path file, ProfileFile(terms.analyst, profile));
  PRIVSQ_ASSIGN_OR_RETURN(const std::unique_ptr<Admin> admin, Reach(directory));
  PRIVSQ_RETURN_IF_ERROR(admin->Grant(terms));
  PRIVSQ_ASSIGN_OR_RETURN(const Json status, ReadStatus(*admin));
  std::string news;
  for (const Json& dataset : status.at("datasets"))
    for (const Json& grant : dataset.at("grants")) {
      if (grant.at("analyst") != terms.analyst || grant.at("revoked") == true) continue;
      absl::StrAppendFormat(&news, "%s may spend %s on '%s'", terms.analyst,
                            AmountText(grant.at("granted")), dataset.at("name").get<std::string>());
      if (grant.at("spent").at("share") > 0)
        absl::StrAppend(&news, ", and has already spent ", AmountText(grant.at("spent")));
      news += ".\n";
    }
  return Issue(*admin, terms.analyst, profile, file, news);
}

absl::Status RenewCommand(const Directory& directory, const std::string& analyst,
                          const ProfileFlags& profile) {
  PRIVSQ_ASSIGN_OR_RETURN(const fs::path file, ProfileFile(analyst, profile));
  PRIVSQ_ASSIGN_OR_RETURN(const std::unique_ptr<Admin> admin, Reach(directory));
  return Issue(*admin, analyst, profile, file, "");
}

absl::Status RevokeCommand(const Directory& directory, const std::string& analyst,
                           const std::vector<std::string>& datasets) {
  PRIVSQ_ASSIGN_OR_RETURN(const std::unique_ptr<Admin> admin, Reach(directory));
  PRIVSQ_RETURN_IF_ERROR(admin->Revoke(analyst, datasets));
  Say(absl::StrCat("Revoked ", analyst, datasets.empty() ? "" : " on ",
                   absl::StrJoin(datasets, ", "), ". What they have spent stays spent.\n"));
  return absl::OkStatus();
}

absl::Status BackupCommand(const Directory& directory, const std::string& to) {
  PRIVSQ_ASSIGN_OR_RETURN(const std::unique_ptr<Admin> admin, Reach(directory));
  PRIVSQ_RETURN_IF_ERROR(admin->Backup(to));
  Say(absl::StrCat("Wrote ", to, ". It holds the private rows and the keys: guard it as you do ",
                   directory.root.string(), ".\n"));
  return absl::OkStatus();
}

absl::Status RestoreCommand(const Directory& directory, const std::string& from) {
  PRIVSQ_ASSIGN_OR_RETURN(const fs::path aside, Restore(Directory{from}, directory));
  if (!aside.empty()) Say(absl::StrCat("What was there is now in ", aside.string(), ".\n"));
  return StatusCommand(directory, false);
}

absl::Status ReconcileCommand(const Directory& directory, const ReconcileFlags& flags) {
  if (!flags.from_mark && !flags.all_spent && flags.spent.empty())
    return BadInput("say what was spent since the backup: --from-mark, --spent or --all-spent");
  PRIVSQ_ASSIGN_OR_RETURN(std::unique_ptr<Admin> admin, Reach(directory));
  PRIVSQ_ASSIGN_OR_RETURN(const Json status, ReadStatus(*admin));
  std::vector<SpentSince> amounts;
  for (const std::string& text : flags.spent) {
    PRIVSQ_ASSIGN_OR_RETURN(amounts.emplace_back(), ParseSpent(status, text));
  }
  for (const Json& dataset : status.at("datasets")) {
    const std::string name = dataset.at("name").get<std::string>();
    if (absl::c_any_of(amounts, [&](const SpentSince& given) { return given.dataset == name; }))
      continue;
    if (flags.all_spent)
      amounts.push_back({name, GuaranteeIn(dataset).Cap()});
    else if (dataset.at("version") == 0)
      amounts.push_back({name, Cost{}});
  }
  PRIVSQ_RETURN_IF_ERROR(admin->Reconcile(amounts, flags.from_mark));
  admin.reset();
  return StatusCommand(directory, false);
}

}  // namespace privsq
