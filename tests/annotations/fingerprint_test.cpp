#include "goshawk/annotations/fingerprint.h"

#include <fmt/format.h>

#include "tests/support/scratch.h"

namespace goshawk::test {
namespace {

class Fingerprints : public ::testing::Test {
 protected:
  /// Of the images from `first` up to `end`, each with one object.
  Fingerprint of(int first, int end, double x = 0) const {
    Dataset dataset{.categories = {{.name = "cat"}}};
    for (int i = first; i < end; ++i) {
      const std::string name = fmt::format("{}.png", i);
      if (!is_file(scratch / name)) scratch.write(name, name);
      dataset.images.push_back(
          {.file = scratch / name, .width = 9, .height = 9, .objects = {{.box = {x, 0, 2, 2}}}});
    }
    return fingerprint_of({&dataset, 1});
  }

  Scratch scratch;
};

TEST_F(Fingerprints, TellAGrownOrEditedSetFromAnother) {
  const Fingerprint first = of(0, 400);
  EXPECT_EQ(first.sample.size(), 256U);
  EXPECT_EQ(likeness(first, of(0, 400)), Likeness::kSame);
  for (const Fingerprint& edited : {of(0, 400, 0.01), of(0, 2000), of(100, 500), of(0, 30)})
    EXPECT_EQ(likeness(first, edited), Likeness::kEdited) << edited.summary();
  for (const Fingerprint& other : {of(400, 800), of(320, 720), of(400, 401)})
    EXPECT_EQ(likeness(first, other), Likeness::kOther) << other.summary();
}

TEST_F(Fingerprints, ComeBackFromTheirText) {
  const std::string text = of(0, 3).text();
  EXPECT_EQ(Fingerprint::parse(text).value_or(Fingerprint()).text(), text);
  for (const std::string& damaged : {std::string(), std::string("ab 3"), text + " x", text + " 1"})
    EXPECT_FALSE(Fingerprint::parse(damaged)) << damaged;
}

}  // namespace
}  // namespace goshawk::test
