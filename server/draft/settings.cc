#include "server/draft/settings.h"

#include "common/model/json.h"
#include "common/model/limits.h"
#include "nlohmann/json.hpp"

namespace privsq {
namespace {

constexpr int kVersion = 1;

// Calls `visit(key, option)` on each of the read options.
template <typename Options, typename Visit>
void ForEachOption(Options& read, Visit visit) {
  visit("header", read.header);
  visit("skip", read.skip);
  visit("delimiter", read.delimiter);
  visit("encoding", read.encoding);
  visit("decimal", read.decimal);
  visit("date_order", read.date_order);
  visit("first_year", read.first_year);
}

}  // namespace

absl::Status DataSettings::Validate() const {
  if (max_rows < 1 || max_rows > limits::kRowsPerPerson) {
    return BadInput("--max-rows must be from 1 to ", limits::kRowsPerPerson);
  }
  if (person.empty() && max_rows != 1) {
    return BadInput("--max-rows needs --person, the column that tells people apart");
  }
  return absl::OkStatus();
}

std::string DataSettings::Serialize() const {
  Json json = {{"version", kVersion}, {"person", person}, {"max_rows", max_rows}};
  ForEachOption(read, [&json](const char* key, const auto& option) {
    if (option) json[key] = *option;
  });
  return DumpJson(json);
}

absl::StatusOr<DataSettings> DataSettings::Parse(absl::string_view text) {
  PRIVSQ_ASSIGN_OR_RETURN(const Json json, ParseJson(text));
  DataSettings settings;
  try {
    if (json.at("version") != kVersion) {
      return absl::DataLossError("the dataset's read settings are from another version of privsq");
    }
    json.at("person").get_to(settings.person);
    json.at("max_rows").get_to(settings.max_rows);
    ForEachOption(settings.read, [&json](const char* key, auto& option) {
      if (json.contains(key)) json[key].get_to(option.emplace());
    });
  } catch (const Json::exception&) {
    return absl::DataLossError("the dataset's read settings are damaged");
  }
  PRIVSQ_RETURN_IF_ERROR(settings.Validate());
  return settings;
}

}  // namespace privsq
