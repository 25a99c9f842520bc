#include "command_line.h"
#include "goshawk/jobs/environment.h"

int main(int argc, char** argv) {
  using namespace goshawk;
  return run_program([&] {
    CLI::App app("Prints the versions and devices, and tests the ops on each device.",
                 "collect_env");
    if (parse_arguments(app, argc, argv, {"> environment.txt"})) report_environment();
    return 0;
  });
}
