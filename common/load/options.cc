#include "common/load/options.h"

#include <map>

#include "CLI/CLI.hpp"

namespace privsq {
namespace {

// An option that takes one of the words in `choices`.
template <typename T>
void AddChoice(CLI::App& command, const std::string& name, std::optional<T>& target,
               const std::map<std::string, T>& choices, const std::string& help) {
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const auto& choice : choices) words.push_back(choice.first);
  command
      .add_option_function<std::string>(
          name, [&target, choices](const std::string& word) { target = choices.at(word); }, help)
      ->check(CLI::IsMember(words));
}

void AddDelimiter(CLI::App& command, std::optional<char>& target) {
  const auto set = [&target](const std::string& word) {
    const std::map<std::string, char> names = {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'},
                                               {"\\t", '\t'},  {"pipe", '|'},      {"space", ' '}};
    if (const auto name = names.find(word); name != names.end()) {
      target = name->second;
    } else if (word.size() == 1 && word.find_first_of("\"\r\n") == std::string::npos) {
      target = word[0];
    } else {
      throw CLI::ValidationError("--delimiter", "give comma, semicolon, tab, pipe or a character");
    }
  };
  command.add_option_function<std::string>(
      "--delimiter", set, "What separates cells: comma, semicolon, tab, pipe or one character");
}

}  // namespace

void AddReadFlags(CLI::App& command, ReadOptions& options) {
  CLI::Option* no_header = command.add_flag_callback(
      "--no-header", [&options] { options.header = false; }, "The first line is a row");
  command
      .add_flag_callback(
          "--header", [&options] { options.header = true; },
          "The first line names the columns, even if it looks like a row")
      ->excludes(no_header);
  command.add_option("--skip", options.skip, "Lines above the table, if they are not recognised")
      ->check(CLI::Range(0, 1000));
  AddDelimiter(command, options.delimiter);
  command.add_option("--encoding", options.encoding,
                     "The text's encoding, such as windows-1252 or utf-16 (default: utf-8)");
  AddChoice(command, "--decimal", options.decimal,
            {{"point", DecimalMark::kPoint}, {"comma", DecimalMark::kComma}},
            "The decimal mark, which settles 1,234 and 1.234");
  AddChoice(command, "--date-order", options.date_order,
            {{"dmy", DateOrder::kDayFirst},
             {"mdy", DateOrder::kMonthFirst},
             {"ymd", DateOrder::kYearFirst}},
            "The order of a date's parts, which settles 03/04/2020");
  command
      .add_option("--first-year", options.first_year,
                  "Two-digit years lie in the 100 years that start with this one")
      ->check(CLI::Range(1, 9900));
}

}  // namespace privsq
