#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "command_line.h"
#include "goshawk/base/log.h"
#include "goshawk/base/text.h"
#include "goshawk/distributed/launch/launcher.h"

namespace goshawk {
namespace {

/// As in torchrun, --a_b is also --a-b and the variable PET_A_B.
template <class Value>
CLI::Option* add_option(CLI::App& app, const std::string& name, Value& value,
                        const std::string& help) {
  std::string dashed = name;
  std::ranges::replace(dashed, '_', '-');
  std::string variable = "PET_" + name;
  for (char& letter : variable) letter = static_cast<char>(std::toupper(letter));
  return app.add_option("--" + name + (dashed == name ? "" : ",--" + dashed), value, help)
      ->envname(variable);
}

/// torchrun's "2:2" is 2.
std::string without_equal_range(const std::string& text) {
  const std::string least = text.substr(0, text.find(':'));
  return text == least + ":" + least ? least : text;
}

/// "host" or "host:port".
void take_endpoint(const std::string& endpoint, LaunchOptions& options) {
  const size_t colon = endpoint.rfind(':');
  options.master_address = endpoint.substr(0, colon);
  if (colon == std::string::npos) return;
  const int64_t port = parse_integer(endpoint.substr(colon + 1)).value_or(-1);
  if (port < 0 || port > 65535)
    throw InputError("--rdzv_endpoint must be HOST or HOST:PORT, but is \"{}\".",
                     excerpt(endpoint));
  options.master_port = static_cast<int>(port);
}

/// Has the job save and stop when the thread that started it ends, as in a notebook's restart.
void stop_with_parent(int parent) {
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (::getppid() != parent) std::raise(SIGTERM);
}

int run(int argc, char** argv) {
  CLI::App app("Runs a program on several ranks, watches them, and restarts them after a failure.",
               "launch_net");
  app.usage("Usage: launch_net [OPTIONS] PROGRAM [ARGS ...]");
  app.prefix_command();
  LaunchOptions options{.timeouts = Timeouts::from(process_environment)};
  const CLI::Range seconds(Timeouts::kLeast, Timeouts::kMost);
  add_option(app, "nproc_per_node", options.ranks_per_node,
             "Ranks on this node: a number, gpu, cpu or auto")
      ->capture_default_str();
  add_option(app, "nnodes", options.nodes, "Nodes of the job")
      ->transform(without_equal_range)
      ->check(CLI::Range(1, Placement::kMaxRanks))
      ->capture_default_str();
  add_option(app, "node_rank", options.node, "This node's number, from 0")
      ->check(CLI::Range(0, Placement::kMaxRanks));
  add_option(app, "master_addr", options.master_address, "The address of node 0");
  add_option(app, "master_port", options.master_port,
             "Its port; by default a free one on one node, and 29500 on several")
      ->check(CLI::Range(0, 65535));
  add_option(app, "max_restarts", options.max_restarts,
             "Times to start again after a rank has died or stalled")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  add_option(app, "timeout", options.timeouts.stall,
             "Seconds that a rank may be silent, or make no progress")
      ->check(seconds)
      ->capture_default_str();
  add_option(app, "join_timeout", options.timeouts.join, "Seconds to wait for all nodes and ranks")
      ->check(seconds)
      ->capture_default_str();
  app.add_flag("--standalone,--no-python,--no_python", "Accepted, as torchrun takes them");
  std::string endpoint;
  std::string unused;
  add_option(app, "rdzv_endpoint", endpoint,
             "HOST:PORT, in place of --master_addr and --master_port");
  for (const char* name : {"rdzv_backend", "rdzv_id"})
    add_option(app, name, unused, "Accepted, as torchrun takes it");
  app.add_option_function<int>("--stop-with-parent", stop_with_parent)->group("");  // for Python
  if (!parse_arguments(
          app, argc, argv,
          {"--nproc_per_node 2 train_net --config-file finetune/mask_rcnn.yaml DATASETS.TRAIN pets"}))
    return 0;

  if (!endpoint.empty() && options.nodes > 1 && app.count("--node_rank") == 0)
    throw InputError(
        "the nodes do not number themselves.\nGive each a --node_rank, with 0 for the host of --rdzv_endpoint.");
  if (!endpoint.empty()) take_endpoint(endpoint, options);

  options.command = app.remaining();
  if (!options.command.empty() && options.command.front() == "--")
    options.command.erase(options.command.begin());
  if (options.command.empty())
    throw InputError("there is no program to run.\nSee launch_net --help.");
  if (options.command.front().starts_with('-'))
    throw InputError("there is no option {}.\nSee launch_net --help.", options.command.front());
  log::use_standard_output();
  return launch(std::move(options));
}

}  // namespace
}  // namespace goshawk

int main(int argc, char** argv) {
  const int status = goshawk::run_program([&] { return goshawk::run(argc, argv); });
  std::fflush(nullptr);
  std::_Exit(status);  // threads may still be waiting for a node that is cut off
}
