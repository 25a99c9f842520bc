#include "tests/programs/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

namespace goshawk::test {

Process::Process(const std::string& program, const Words& arguments, const fs::path& folder,
                 const Words& prefix) {
  Words words = Words{"env", "-C", folder} + prefix +
                Words{fs::path(GOSHAWK_PROGRAMS_DIR) / program} + arguments;
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (streams_ / "out").c_str(),
                                   O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (streams_ / "errors").c_str(),
                                   O_WRONLY | O_CREAT, 0600);
  const int failure = posix_spawnp(&id_, "env", &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw std::runtime_error("cannot run " + program);
}

Process::~Process() {
  if (id_ == 0) return;
  send(SIGKILL);
  ::waitpid(id_, nullptr, 0);
}

void Process::wait_for(const std::string& text) const {
  for (int tries = 0; tries < 6000; ++tries) {
    if (read_bytes(streams_ / "out").find(text) != std::string::npos) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  ADD_FAILURE() << "it never printed " << text;
}

void Process::send(int signal) const {
  ::kill(id_, signal);
}

Finished Process::finish() {
  int status = 0;
  if (::waitpid(std::exchange(id_, 0), &status, 0) < 0)
    throw std::runtime_error("the process is lost");
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = read_bytes(streams_ / "out"),
          .errors = read_bytes(streams_ / "errors")};
}

Finished run(const std::string& program, const Words& arguments, const fs::path& folder,
             const Words& prefix) {
  return Process(program, arguments, folder, prefix).finish();
}

::testing::AssertionResult succeeded(const Finished& run) {
  if (run.status == 0) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "exit status " << run.status << "\n" << run.errors;
}

}  // namespace goshawk::test
