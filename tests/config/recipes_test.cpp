#include "goshawk/base/error.h"
#include "goshawk/config/config.h"
#include "tests/support/scratch.h"

namespace goshawk::test {
namespace {

std::vector<fs::path> yaml_files_under(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    const fs::path& path = entry.path();
    if (path.extension() == ".yaml" && path.parent_path().filename() != "base")
      files.push_back(path);
  }
  return files;
}

TEST(Recipes, AllLoadAndCapProposalsPerImage) {
  const auto recipes = yaml_files_under(source_path("configs"));
  EXPECT_GE(recipes.size(), 8U);
  for (const fs::path& recipe : recipes)
    EXPECT_FALSE(load_config(recipe).model.rpn.proposals.train.over_batch) << recipe;
}

TEST(Recipes, ResolveToTheOriginalsOfTheirNames) {
  const fs::path originals = shared_path("data/upstream_configs/maskrcnn-benchmark");
  if (!is_present(originals)) GTEST_SKIP() << originals << " is not there";
  for (const fs::path& recipe : yaml_files_under(source_path("configs"))) {
    Config ours = load_config(recipe);
    const Config theirs =
        load_config(originals / recipe.lexically_relative(source_path("configs")));
    ours.datasets = theirs.datasets;  // the same images under newer names
    ours.model.rpn.proposals.train.over_batch = true;
    ours.model.rpn.proposals.train.over_levels *= 2;
    if (!ours.model.masks) ours.model.mask_head = theirs.model.mask_head;
    EXPECT_EQ(to_yaml(ours), to_yaml(theirs)) << recipe;
  }
}

TEST(Recipes, EachOriginalLoadsOrNamesAMissingFeature) {
  const fs::path originals = shared_path("data/upstream_configs");
  if (!is_present(originals)) GTEST_SKIP() << originals << " is not there";
  int loaded = 0;
  for (const fs::path& file : yaml_files_under(originals)) {
    try {
      load_config(file);
      ++loaded;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), HasSubstr("does not support"));
    }
  }
  EXPECT_GE(loaded, 30);
}

}  // namespace
}  // namespace goshawk::test
