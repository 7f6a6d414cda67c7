// Runs the real programs from tests.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <string>
#include <vector>

#include "tests/support/paths.h"

namespace privsq::testing {

struct Outcome {
  int status = 0;  // The exit status, or 128 plus the signal that ended it.
  std::string out;
  std::string err;
};

// A child that never outlives this object. A program named without a slash is one of ours if that
// exists, and otherwise is found on PATH.
class Process {
 public:
  explicit Process(std::vector<std::string> command, const std::string& input = "");
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  bool running();
  // What it has written so far.
  std::string out() const;
  std::string err() const;

  Outcome Wait();
  Outcome Stop(int signal = SIGTERM);

 private:
  bool Reap(int flags);

  TempDir files_;
  pid_t pid_ = -1;
  int status_ = -1;
};

Outcome RunProgram(std::vector<std::string> command, const std::string& input = "");

}  // namespace privsq::testing
