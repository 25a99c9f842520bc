// Goshawk's side of compare_train_step.py. For each line on standard input it makes one update on
// the same batch, and prints the seconds that it took.

#include <iostream>

#include "goshawk/base/program.h"
#include "goshawk/base/stopwatch.h"
#include "goshawk/engine/datasets.h"
#include "goshawk/engine/device.h"
#include "goshawk/engine/gradients.h"
#include "goshawk/engine/training_state.h"

int main(int argc, char** argv) {
  using namespace goshawk;
  return run_program([&] {
    if (argc < 2) throw InputError("usage: train_step CONFIG [KEY VALUE ...]");
    const Config config = load_config(argv[1], std::vector<std::string>(argv + 2, argv + argc));
    const at::Device device = prepare_device(config.device, config.cite("MODEL.DEVICE"));
    const RunData data = open_training_data(config);
    const Detector detector(config, device, data.labels);
    TrainingState state(config, detector);
    const Batch batch = TrainingBatches(data.training, detector.labels, config.input,
                                        detector.batch_options(config))(0)
                            .to(device);
    SingleRank ranks;

    for (std::string line; std::getline(std::cin, line);) {
      const Stopwatch watch;
      const Gradients found = compute_gradients(*detector.model, *state.optimizer, ranks, batch);
      if (!state.guard.admits(found.losses.front().value, found.norm, /*has_objects=*/true))
        throw DivergenceError("the update was skipped, so the step was cut short");
      state.optimizer->step(config.solver.schedule.base_rate, ++state.done, found.norm_on_device);
      std::cout << watch.seconds() << '\n' << std::flush;
    }
    return 0;
  });
}
