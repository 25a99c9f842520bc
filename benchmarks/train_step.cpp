// Goshawk's side of compare_train_step.py. For each line on standard input it makes one update on
// the same batch, and prints the seconds that it took.

#include <iostream>

#include "goshawk/base/error.h"
#include "goshawk/base/program.h"
#include "goshawk/base/stopwatch.h"
#include "goshawk/data/training_batches.h"
#include "goshawk/engine/datasets.h"
#include "goshawk/engine/detector.h"
#include "goshawk/engine/device.h"
#include "goshawk/engine/update.h"

int main(int argc, char** argv) {
  using namespace goshawk;
  return run_program([&] {
    if (argc < 2) throw InputError("usage: train_step CONFIG [KEY VALUE ...]");
    const Config config = load_config(argv[1], std::vector<std::string>(argv + 2, argv + argc));
    const at::Device device = prepare_device(config.device, config.cite("MODEL.DEVICE"));
    const RunData data = open_training_data(config);
    const Detector detector(config, device, data.labels);
    const auto optimizer = build_optimizer(detector.parameters, config.solver.optimizer);
    const Batch batch = TrainingBatches(data.training, detector.labels, config.input,
                                        detector.batch_options(config))(0)
                            .to(device);
    SingleRank ranks;

    int64_t iteration = 0;
    for (std::string line; std::getline(std::cin, line);) {
      const Stopwatch watch;
      const auto losses = make_update(*detector.model, *optimizer, ranks, batch,
                                      config.solver.schedule.base_rate, ++iteration);
      if (!std::isfinite(losses.front().value))
        throw DivergenceError("the loss is not finite, so the step was cut short");
      std::cout << watch.seconds() << '\n' << std::flush;
    }
    return 0;
  });
}
