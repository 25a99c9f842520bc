#include "tests/programs/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace goshawk::test {

Finished run(const std::string& program, const Words& arguments, const fs::path& folder,
             const Words& environment) {
  const Scratch streams;
  Words words = Words{"env", "-C", folder} + environment +
                Words{fs::path(GOSHAWK_PROGRAMS_DIR) / program} + arguments;
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (streams / "out").c_str(),
                                   O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (streams / "errors").c_str(),
                                   O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, "env", &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  if (failure != 0 || ::waitpid(child, &status, 0) != child)
    throw std::runtime_error("cannot run " + program);
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = read_bytes(streams / "out"),
          .errors = read_bytes(streams / "errors")};
}

::testing::AssertionResult succeeded(const Finished& run) {
  if (run.status == 0) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "exit status " << run.status << "\n" << run.errors;
}

}  // namespace goshawk::test
