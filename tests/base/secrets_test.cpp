#include "goshawk/base/text.h"
#include "goshawk/base/url.h"
#include "tests/support/scratch.h"

namespace goshawk::test {
namespace {

TEST(PublicUrl, KeepsOnlyWhatChoosesTheFile) {
  for (const auto& [url, expected] : std::vector<std::pair<std::string, std::string>>{
           {"https://me:pw@host:8080/a@b.pth?own_secret=1&id=7#key",
            "https://host:8080/a@b.pth?id=7"},
           {"https://token@[::1]/a?sv=2&sig=x", "https://[::1]/a"},
           {"ftp://me:p/w#@host/a", "ftp://host/a"},
           {"hf://owner/name@v1/file", "hf://owner/name@v1/file"},
           {"weights/what?.pth", "weights/what?.pth"}})
    EXPECT_EQ(public_url(url), expected);
  EXPECT_EQ(with_public_urls("cannot get http://a:b@c/d?t=1: 403, or \"http://e/?f\"."),
            "cannot get http://c/d: 403, or \"http://e/\".");
  EXPECT_EQ(excerpt("https://me:" + std::string(99, 'x') + "@host/a"), "https://host/a");
}

TEST(UnsignedUrl, TellsFilesApartByParametersThatItDoesNotKnow) {
  EXPECT_EQ(unsigned_url("https://a:b@c/d?model=2&X-Amz-Date=1&access_token=x"),
            "https://c/d?model=2");
}

TEST(Printable, SpellsOutControlsAndLeavesLetters) {
  EXPECT_EQ(printable("é\t猫\n\x1b\x7f\xe9"), "é\t猫\n\\u001b\\u007f\\xe9");
}

TEST(NormalName, ComposesAndTrims) {
  EXPECT_EQ(normal_name("\u00a0cafe\u0301 au lait "), "caf\u00e9 au lait");
  EXPECT_EQ(normal_name(" \u3000"), "");
  EXPECT_EQ(normal_name(" caf\xe9 "), "caf\xe9");
}

}  // namespace
}  // namespace goshawk::test
