// A command of `privsq`. Each lives in its own *_command.cc, and registers itself:
//
//   class Greet final : public Command {
//     void Declare(Flags& flags) override { flags.Add("name", &name_, "Whom to greet").Required();
//     } absl::Status Run() override; std::string name_;
//   };
//   const Registration<Greet> kGreet("greet", "Say hello", Section::kLook, "privsq greet Ada");
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "common/model/status.h"

namespace privsq::cli {

struct Flag {
  // A bool is a switch. A vector takes "a,b,c", and a Repeated takes the flag several times.
  struct Repeated {
    std::vector<std::string>* values;
  };
  using Target = std::variant<bool*, std::string*, int*, int64_t*, double*, std::optional<int64_t>*,
                              std::optional<double>*, std::vector<std::string>*, Repeated>;

  std::string name;  // "--out", "-o,--out", or a plain word for a positional argument.
  Target target;
  std::string help;
  std::string placeholder;  // For the value in the help, such as "FILE".
  std::string environment;  // A variable that supplies the value if the flag is absent.
  bool required = false;

  Flag& Required() {
    required = true;
    return *this;
  }
  Flag& Placeholder(std::string text) {
    placeholder = std::move(text);
    return *this;
  }
  Flag& Environment(std::string variable) {
    environment = std::move(variable);
    return *this;
  }
};

// A command's options. Only the parser's own file includes CLI11, which is slow to compile.
class Flags {
 public:
  Flag& Add(std::string name, Flag::Target target, std::string help) {
    return all_.emplace_back(Flag{std::move(name), target, std::move(help)});
  }
  const std::deque<Flag>& all() const { return all_; }

 private:
  std::deque<Flag> all_;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual void Declare(Flags& flags) = 0;
  // An error is printed, and decides the exit status.
  virtual absl::Status Run() = 0;
};

// Where a command stands in the help.
enum class Section : uint8_t { kLook, kAsk, kLearn, kRelease };

struct CommandInfo {
  std::string name;
  std::string summary;
  Section section = Section::kLook;
  std::string examples;  // One a line.
  std::unique_ptr<Command> command;
};

std::vector<CommandInfo>& Commands();

template <typename Implementation>
struct Registration {
  Registration(std::string name, std::string summary, Section section, std::string examples = "") {
    Commands().push_back({std::move(name), std::move(summary), section, std::move(examples),
                          std::make_unique<Implementation>()});
  }
};

}  // namespace privsq::cli
