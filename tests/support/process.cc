#include "tests/support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <system_error>

#include "common/model/files.h"

namespace privsq::testing {

Process::Process(std::vector<std::string> command, const std::string& input) {
  if (command[0].find('/') == std::string::npos && exists(ProgramPath(command[0])))
    command[0] = ProgramPath(command[0]);
  std::ofstream(files_ / "in", std::ios::binary) << input;
  std::vector<char*> argv;
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, (files_ / "in").c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (files_ / "out").c_str(),
                                   O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (files_ / "err").c_str(),
                                   O_WRONLY | O_CREAT, 0600);
  const int error = posix_spawnp(&pid_, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), command[0]);
}

Process::~Process() {
  if (running()) kill(pid_, SIGKILL);
  Reap(0);
}

bool Process::Reap(int flags) {
  int status = 0;
  if (status_ < 0 && waitpid(pid_, &status, flags) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return status_ >= 0;
}

bool Process::running() { return !Reap(WNOHANG); }
std::string Process::out() const { return ReadFile(files_ / "out").value_or(""); }
std::string Process::err() const { return ReadFile(files_ / "err").value_or(""); }

Outcome Process::Wait() {
  Reap(0);
  return {status_, out(), err()};
}

Outcome Process::Stop(int signal) {
  if (running()) kill(pid_, signal);
  return Wait();
}

Outcome RunProgram(std::vector<std::string> command, const std::string& input) {
  return Process(std::move(command), input).Wait();
}

}  // namespace privsq::testing
