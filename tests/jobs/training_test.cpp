// Training and predicting inside a host program.

#include "goshawk/jobs/training.h"

#include "goshawk/jobs/setup/build_network.h"

#include <c10/core/CPUAllocator.h>

#include <csignal>
#include <opencv2/core/utils/logger.hpp>

#include "goshawk/base/log.h"
#include "goshawk/goshawk.h"
#include "goshawk/jobs/prediction.h"
#include "goshawk/jobs/process.h"
#include "goshawk/jobs/trained_model.h"
#include "tests/support/tensors.h"
#include "tests/support/tiny_run.h"

extern char** environ;  // NOLINT(readability-redundant-declaration): POSIX has no header for it

namespace goshawk::test {
namespace {

using Words = std::vector<std::string>;

/// All that a library could change for the whole process, by name.
std::map<std::string, std::string> process_settings() {
  const at::Context& torch = at::globalContext();
  std::map<std::string, std::string> settings = {
      {"allocator", fmt::to_string(fmt::ptr(c10::GetCPUAllocator()))},
      {"LibTorch's threads",
       fmt::format("{} {}", at::get_num_threads(), at::get_num_interop_threads())},
      {"OpenCV's threads", fmt::to_string(cv::getNumThreads())},
      {"OpenCV's log", fmt::to_string(static_cast<int>(cv::utils::logging::getLogLevel()))},
      {"algorithms", fmt::format("{} {} {} {}", torch.deterministicAlgorithms(),
                                 torch.deterministicFillUninitializedMemory(),
                                 torch.benchmarkCuDNN(), torch.allowTF32CuDNN())},
      {"gradients", fmt::to_string(at::GradMode::is_enabled())},
      {"working folder", fs::current_path()}};
  for (char** variable = environ; *variable != nullptr; ++variable)
    settings["environment"] += *variable;
  sigset_t blocked;
  ::pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
  for (int signal = 1; signal <= SIGSYS; ++signal) {
    struct sigaction action{};
    ::sigaction(signal, nullptr, &action);
    settings["signals"] +=
        fmt::format("{} {} {}\n", signal, reinterpret_cast<uintptr_t>(action.sa_handler),
                    ::sigismember(&blocked, signal));
  }
  return settings;
}

/// Notes each event, and may stop the run after a step.
struct Recorder final : TrainingListener {
  void on_step(const StepRecord& step) override {
    events.push_back(fmt::format("step {}", step.iteration));
    if (step.iteration == stop_after) stop.make();
  }

  void on_validation(int64_t iteration, std::span<const ValidationRecord> records) override {
    events.push_back(fmt::format("{} at {}", records.front().dataset, iteration));
  }

  void on_checkpoint(int64_t iteration, const fs::path& file) override {
    EXPECT_EQ(load_checkpoint(file).iteration, iteration);
    checkpoints.insert(file.stem());
  }

  void on_training_end() override { events.emplace_back("end"); }

  Words events;
  std::set<std::string> checkpoints;
  int64_t stop_after = 0;
  StopRequest stop;
};

class Embedded : public OnAccelerator {
 protected:
  void train(const std::string& folder, Recorder& recorder,
             const std::string& device_name = "cpu") const {
    Training training(load_config(source_path("tests/fixtures/tiny.yaml"),
                                  Words{"OUTPUT_DIR", scratch / folder, "MODEL.DEVICE", device_name,
                                        "DETERMINISTIC", "True"}));
    training.add_listener(recorder);
    training.run(recorder.stop);
  }

  void expect_same_weights(const std::string& folder, const std::string& other) const {
    const NamedTensors expected =
        load_checkpoint(scratch / other / "model_final.safetensors").model;
    for (const auto& [name, tensor] :
         load_checkpoint(scratch / folder / "model_final.safetensors").model)
      EXPECT_TRUE(tensor.equal(expected.at(name))) << name;
  }

  Scratch scratch;
};

TEST_F(Embedded, TrainsAndPredictsTwiceAndLeavesItsHostAsItWas) {
  // A host with choices of its own.
  std::signal(SIGINT, [](int) {});
  at::set_num_threads(2);
  cv::setNumThreads(3);
  const auto before = process_settings();

  const fs::path image = source_path("tests/fixtures/reference/shapes/images/11.png");
  std::vector<float> scores;
  for (const char* folder : {"first", "second"}) {
    Recorder recorder;
    train(folder, recorder);
    EXPECT_EQ(process_settings(), before);
    scores.push_back(
        Predictor(scratch / folder, {.device = "cpu", .threshold = 0}).predict(image).at(0).score);
    TrainedModel({.weights = scratch / folder})
        .predict_files({.inputs = {image}, .output = scratch / folder / "found"}, {});
    EXPECT_EQ(process_settings(), before);
  }
  expect_same_weights("second", "first");
  EXPECT_EQ(scores[0], scores[1]);
  EXPECT_THAT(read_text(scratch / "first/log.txt"),
              AllOf(HasSubstr("first/model_final"), Not(HasSubstr("second/")),
                    Not(HasSubstr("first/found"))));
  EXPECT_THAT(read_text(scratch / "second/log.txt"),
              AllOf(HasSubstr("Plan"), Not(HasSubstr("first/"))));

  Recorder recorder;
  train("device", recorder, accelerator_name());
  EXPECT_EQ(process_settings(), before);
}

TEST_F(Embedded, KeepsItsAlgorithmsUntilTheLastOfSeveralUsersIsDone) {
  const auto before = process_settings();
  auto first = std::make_unique<DeviceScope>(at::Device(device, 0),
                                             ArithmeticOptions{.deterministic = true});
  auto second = std::make_unique<DeviceScope>(
      at::Device(device, 0), ArithmeticOptions{.deterministic = true, .allows_tf32 = false});
  first.reset();
  EXPECT_TRUE(at::globalContext().deterministicAlgorithms());
  EXPECT_FALSE(at::globalContext().allowTF32CuDNN());
  second.reset();
  EXPECT_EQ(process_settings(), before);
}

TEST(Arithmetic, HasTf32UnlessTurnedOffAndTimesAlgorithmsOnlyInTraining) {
  const Config config = default_config(Words{"INPUT.PAD_TO_SHAPES", "((64, 64),)"});
  EXPECT_TRUE(training_arithmetic_options(config).has_few_shapes);
  const DeviceScope scope(at::Device(accelerator(), 0), arithmetic_options(config));
  EXPECT_TRUE(at::globalContext().allowTF32CuDNN());
  EXPECT_FALSE(at::globalContext().benchmarkCuDNN());
  EXPECT_FALSE(arithmetic_options(default_config(Words{"ALLOW_TF32", "False"})).allows_tf32);
}

// The tests above can fail: what the programs set shows in those settings.
TEST(ProgramsDeathTest, DoChangeTheProcess) {
  const auto count_changes = [] {
    cv::setNumThreads(3);
    const auto before = process_settings();
    set_up_process();
    catch_stop_signals();
    const auto after = process_settings();
    std::_Exit(static_cast<int>(std::ranges::count_if(
        std::array{"allocator", "OpenCV's threads", "signals"},
        [&](const char* name) { return before.at(name) != after.at(name); })));
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(count_changes(), ::testing::ExitedWithCode(3), "");
}

TEST_F(Embedded, TellsItsListenersOfStepsValidationsAndWholeCheckpoints) {
  Recorder recorder;
  train("run", recorder);
  EXPECT_THAT(recorder.events, ElementsAre("step 1", "step 2", "val at 2", "step 3", "step 4",
                                           "val at 4", "step 5", "end", "val at 5"));
  EXPECT_THAT(recorder.checkpoints,
              ElementsAre("model_0000002", "model_0000004", "model_best", "model_final"));
}

TEST_F(Embedded, SavesWhenAskedToStopAndGoesOnFromThere) {
  Recorder stopping;
  stopping.stop_after = 3;
  EXPECT_THAT([&] { train("run", stopping); }, ::testing::ThrowsMessage<StopRequested>(
                                                   HasSubstr("after iteration 3, which is saved")));
  EXPECT_THAT(stopping.checkpoints, ::testing::Contains("model_0000003"));

  Recorder resumed;
  train("run", resumed);
  EXPECT_EQ(resumed.events.at(0), "step 4");
  Recorder unbroken;
  train("unbroken", unbroken);
  expect_same_weights("run", "unbroken");
}

}  // namespace
}  // namespace goshawk::test
