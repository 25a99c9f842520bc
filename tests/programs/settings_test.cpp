// Settings mean what they say.

#include "goshawk/annotations/label_map.h"
#include "tests/programs/second_day.h"

namespace goshawk::test {
namespace {

using Settings = SecondDay;

TEST_F(Settings, ABaseIsLookedForBesideTheFileThatNamesItFirst) {
  scratch.write("base/finetune.yaml", "SOLVER: {OPTIMIZER: SGD}\n");
  make_folder(scratch / "work");  // from here, that is ../base/finetune.yaml
  const Finished plan =
      run("train_net", {"--config-file", source_path("tests/data/tiny_recipe.yaml"), "--dry-run"},
          scratch / "work");
  EXPECT_THAT(plan.out, HasSubstr("AdamW: rate 0.0004"));
}

TEST_F(Settings, AClassMayBeCalledNone) {
  Json content = read_json(scratch / "a/train.json");
  content["categories"][0]["name"] = "None";
  scratch.write("a/train.json", content.dump());
  const auto classes = [&](const std::string& key, const std::string& value) {
    fs::remove_all(scratch / "run");
    EXPECT_TRUE(succeeded(train(on("a") + Words{"--skip-test", key, value})));
    EXPECT_THAT(
        run("train_net", {"--config-file", "run/config.yml", "--skip-test"}, scratch.folder()).out,
        HasSubstr("This run is finished"));
    return LabelMap(load_checkpoint(scratch / "run/model_final.safetensors").classes).names();
  };
  EXPECT_THAT(classes("DATASETS.CLASSES", "(None, slab)"), ElementsAre("None", "slab"));
  EXPECT_THAT(classes("DATASETS.CLASSES", "'None'"), ElementsAre("None"));
  EXPECT_THAT(classes("DATASETS.CLASS_MAP", "{None: a, slab: 'None', wedge: a}"),
              ElementsAre("a", "None"));
  scratch.write("null.yaml", "DATASETS:\n  CLASSES: [null, slab]\n");
  EXPECT_THAT(failure(run("train_net", {"--config-file", "null.yaml"}, scratch.folder())),
              Mentions("null.yaml:2", "put it in quotes"));
}

TEST_F(Settings, AdamWScalesWithTheSquareRootOfTheBatch) {
  const Words larger = {"--dry-run", "SOLVER.IMS_PER_BATCH", "32"};
  EXPECT_THAT(by_recipe("train_net", larger).out, HasSubstr("AdamW: rate 0.0016,"));
  EXPECT_THAT(train(larger).out, HasSubstr("SGD: rate 0.16,"));
}

TEST_F(Settings, AnAbsurdWidthIsNamedBeforeItIsAllocated) {
  const Words wide = {"MODEL.RESNETS.RES2_OUT_CHANNELS", "65536"};
  for (const Finished& finished : {train(wide), predict(wide + Words{"a/images"})}) {
    EXPECT_THAT(failure(finished), AllOf(Mentions("too large", "RES2_OUT_CHANNELS is 65536"),
                                         Not(HasSubstr("MICRO_BATCHES"))));
  }
}

TEST_F(Settings, TheLimitOnAnImageFileIsStatedAsItIs) {
  fs::resize_file(scratch.write("huge.png", ""), uintmax_t{3} << 30);
  EXPECT_THAT(failure(predict({"huge.png"})), HasSubstr("larger than 2 GiB"));
}

}  // namespace
}  // namespace goshawk::test
