// `privsq`: parses the command line and runs one of the registered commands.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "absl/strings/str_replace.h"
#include "client/cli/command.h"
#include "client/cli/terminal.h"

namespace privsq::cli {

std::vector<CommandInfo>& Commands() {
  static auto* const commands = new std::vector<CommandInfo>;
  return *commands;
}

namespace {

constexpr int kBadInputExit = 2;

struct OptionMaker {
  CLI::App& app;
  const Flag& flag;

  CLI::Option* operator()(bool* target) const {
    return app.add_flag(flag.name, *target, flag.help);
  }
  CLI::Option* operator()(std::vector<std::string>* target) const {
    return (*this)(Flag::Repeated{target})->delimiter(',')->type_name("A,B,...");
  }
  CLI::Option* operator()(Flag::Repeated target) const {
    return app.add_option(flag.name, *target.values, flag.help)->allow_extra_args(false);
  }
  template <typename T>
  CLI::Option* operator()(std::optional<T>* target) const {
    return app.add_option_function<T>(
        flag.name, [target](const T& value) { *target = value; }, flag.help);
  }
  template <typename T>
  CLI::Option* operator()(T* target) const {
    return app.add_option(flag.name, *target, flag.help);
  }
};

void AddCommand(CLI::App& app, CommandInfo& info) {
  constexpr const char* kSections[] = {"Look, for free", "Ask", "Learn", "Release"};
  CLI::App* command = app.add_subcommand(info.name, info.summary);
  command->group(kSections[static_cast<int>(info.section)]);
  command->footer(info.examples.empty()
                      ? ""
                      : "Examples:\n  " + absl::StrReplaceAll(info.examples, {{"\n", "\n  "}}));
  Flags flags;
  info.command->Declare(flags);
  for (const Flag& flag : flags.all()) {
    CLI::Option* option = std::visit(OptionMaker{*command, flag}, flag.target);
    option->required(flag.required);
    if (!flag.placeholder.empty()) option->type_name(flag.placeholder);
    if (!flag.environment.empty()) option->envname(flag.environment);
  }
}

// Lets shared flags stand before the command, as in `privsq --profile alice.json budget`. CLI11
// takes the arguments last first.
std::vector<std::string> ArgumentsInParserOrder(int argc, char** argv) {
  std::vector<std::string> arguments(argv + 1, argv + argc);
  size_t at = 0;
  while (at < arguments.size() && arguments[at].starts_with("--")) {
    const std::string& flag = arguments[at];
    at += flag == "--profile" || flag == "--server" || flag == "--dataset" ? 2 : 1;
  }
  if (at < arguments.size()) {
    std::rotate(arguments.begin(), arguments.begin() + at, arguments.begin() + at + 1);
  }
  std::ranges::reverse(arguments);
  return arguments;
}

int Main(int argc, char** argv) {
  CLI::App app("Asks a privsq curator for differentially private answers.", "privsq");
  app.set_version_flag("--version", "privsq " PRIVSQ_VERSION);
  app.require_subcommand(0, 1);
  app.footer(
      "The profile comes from --profile or PRIVSQ_PROFILE. `privsq COMMAND --help` says more.\n"
      "Exit status: 0 done, 2 bad request or input, 3 not enough budget, 1 anything else.");
  std::ranges::sort(Commands(), {},
                    [](const CommandInfo& info) { return std::tie(info.section, info.name); });
  for (CommandInfo& info : Commands()) AddCommand(app, info);

  std::vector<std::string> arguments = ArgumentsInParserOrder(argc, argv);
  try {
    app.parse(arguments);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    PrintNote(absl::StrCat("privsq: ", error.what(), "\nSee `privsq ",
                           chosen.empty() ? "" : chosen[0]->get_name() + " ", "--help`."));
    return kBadInputExit;
  }

  for (CommandInfo& info : Commands()) {
    if (!app.got_subcommand(info.name)) continue;
    absl::Status status = info.command->Run();
    if (!std::cout.flush()) status.Update(absl::UnknownError("cannot write to standard output"));
    if (!status.ok()) PrintNote(absl::StrCat("privsq: ", status.message()));
    return ExitStatus(status);
  }
  std::cerr << app.help();
  return kBadInputExit;
}

}  // namespace
}  // namespace privsq::cli

int main(int argc, char** argv) { return privsq::cli::Main(argc, argv); }
