#include "goshawk/annotations/held_out.h"

#include <fmt/format.h>

#include <set>

#include "tests/support/scratch.h"

namespace goshawk::test {
namespace {

/// The originals that a part has, of so many that each come in three of Roboflow's copies.
std::set<std::string> originals_in(Purpose purpose, int count) {
  Dataset dataset{.file = "all.json"};
  for (int i = 0; i < 3 * count; ++i)
    dataset.images.push_back({.file = fmt::format("in/{}_jpg.rf.{}.jpg", i % count, i)});
  keep_part(dataset, purpose, 0.2);
  std::set<std::string> originals;
  for (const Image& image : dataset.images)
    originals.insert(image.file.substr(0, image.file.find('.')));
  EXPECT_EQ(dataset.images.size(), 3 * originals.size());
  return originals;
}

TEST(HeldOut, SplitsByOriginalAndHardlyChangesAsImagesAreAdded) {
  const auto held = originals_in(Purpose::kValidate, 100);
  auto all = originals_in(Purpose::kTrain, 100);
  EXPECT_EQ(held.size(), 20U);
  EXPECT_EQ(all.size(), 80U);
  all.insert(held.begin(), held.end());
  EXPECT_EQ(all.size(), 100U);
  EXPECT_GE(std::ranges::count_if(originals_in(Purpose::kValidate, 110),
                                  [&](const std::string& name) { return held.contains(name); }),
            17);
  EXPECT_EQ(originals_in(Purpose::kValidate, 2).size(), 1U);
  EXPECT_THAT(error_of([] { originals_in(Purpose::kTrain, 1); }),
              Mentions("all.json", "VAL_FRACTION"));
}

}  // namespace
}  // namespace goshawk::test
