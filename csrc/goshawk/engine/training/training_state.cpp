#include "goshawk/engine/training/training_state.h"

namespace goshawk {
namespace {

/// Under this, among the optimiser's tensors, are the weights that an average stands in for.
constexpr const char* kRaw = "raw/";

}  // namespace

TrainingState::TrainingState(const Network& trained, const SolverOptions& solver,
                             std::string precision, std::string config_yaml)
    : network(trained),
      options(solver),
      config(std::move(config_yaml)),
      dtype(std::move(precision)),
      downloader(network.device),
      optimizer(build_optimizer(network.parameters, solver.optimizer)),
      average(network.parameters, solver.average_decay),
      guard(solver.guard, solver.schedule),
      scaler{.scale = dtype == "float16" ? LossScaler::kFirst : 0} {}

Checkpoint TrainingState::handles() const {
  Checkpoint checkpoint{.classes = network.labels.classes(),
                        .class_choice = network.labels.choice(),
                        .config = config,
                        .dtype = dtype,
                        .iteration = iteration,
                        .batch_size = options.batch_size,
                        .guard = guard.state,
                        .scaler = scaler,
                        .trained_on = trained_on,
                        .split = split,
                        .former_folders = former_folders,
                        .user_keys = user_keys};
  for (const Parameter& parameter : network.parameters.all())
    checkpoint.model[parameter.name] = parameter.value.detach();
  for (const auto& [name, tensor] : optimizer->state()) checkpoint.optimizer[name] = tensor;
  for (const auto& [name, tensor] : average.averages())
    checkpoint.optimizer[kRaw + name] = std::exchange(checkpoint.model[name], tensor);
  return checkpoint;
}

Checkpoint TrainingState::start_snapshot() const {
  Checkpoint checkpoint = handles();
  std::vector<Tensor*> tensors;
  for (NamedTensors* part : {&checkpoint.model, &checkpoint.optimizer}) {
    for (auto& [name, tensor] : *part) tensors.push_back(&tensor);
  }
  downloader.start(tensors);
  return checkpoint;
}

Checkpoint TrainingState::snapshot() const {
  Checkpoint checkpoint = start_snapshot();
  downloader.wait();
  return checkpoint;
}

void TrainingState::restore(const Checkpoint& checkpoint) {
  for (const Parameter& parameter : network.parameters.all()) {
    if (parameter.role == Parameter::Role::kDerived) continue;
    const auto raw = checkpoint.optimizer.find(kRaw + parameter.name);
    parameter.value.detach().copy_(
        raw == checkpoint.optimizer.end() ? checkpoint.model.at(parameter.name) : raw->second);
  }
  for (const auto& [name, tensor] : optimizer->state()) tensor.copy_(checkpoint.optimizer.at(name));
  for (const auto& [name, tensor] : average.averages()) tensor.copy_(checkpoint.model.at(name));
  iteration = checkpoint.iteration;
  trained_on = checkpoint.trained_on;
  if (scaler.scale > 0 && checkpoint.scaler.scale > 0) scaler = checkpoint.scaler;
}

void TrainingState::count_step() {
  if (data && (!trained_on.data || trained_on.data->digest != data->digest))
    trained_on = {.data = data, .since = trained_on.data ? iteration : 0};
  ++iteration;
}

void TrainingState::broadcast(const Ranks& ranks) {
  const Checkpoint of_rank_zero = unpack_metadata(ranks.from_rank_zero([&] {
    return pack_metadata({.iteration = iteration, .guard = guard.state, .scaler = scaler});
  }));
  iteration = of_rank_zero.iteration;
  guard.state = of_rank_zero.guard;
  scaler = of_rank_zero.scaler;
  std::vector<Tensor> tensors = network.parameters.values();
  for (const auto& [name, tensor] : optimizer->state()) tensors.push_back(tensor);
  for (const auto& [name, tensor] : average.averages()) tensors.push_back(tensor);
  ranks.broadcast(tensors);
}

}  // namespace goshawk
