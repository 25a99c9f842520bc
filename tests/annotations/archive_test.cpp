#include "goshawk/annotations/discovery/archive.h"

#include <sys/stat.h>

#include <future>

#include "tests/support/exports.h"

namespace goshawk::test {
namespace {

struct Member {
  std::string name;
  std::string content;
  bool is_link = false;
  uint32_t stated_size = 0;  // if it is not the true one
};

uint32_t crc32_of(const std::string& bytes) {
  uint32_t crc = ~0U;
  for (const unsigned char byte : bytes) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc % 2 * 0xEDB88320);
  }
  return ~crc;
}

/// Each is a value and its number of bytes.
std::string fields(std::initializer_list<std::pair<uint64_t, int>> values) {
  std::string bytes;
  for (const auto& [value, count] : values) {
    for (int i = 0; i < count; ++i) bytes += static_cast<char>(value >> 8 * i);
  }
  return bytes;
}

/// Written by hand, without compression, since no library writes a size that is wrong.
std::string zip_of(const std::vector<Member>& members) {
  std::string body;
  std::string directory;
  for (const auto& [name, content, is_link, stated_size] : members) {
    const std::string common = fields({{20, 2},
                                       {0, 8},
                                       {crc32_of(content), 4},
                                       {content.size(), 4},
                                       {stated_size > 0 ? stated_size : content.size(), 4},
                                       {name.size(), 2},
                                       {0, 2}});
    const uint64_t mode = (is_link ? S_IFLNK : S_IFREG) | 0644;
    directory.append("PK\1\2\x14\3").append(common);
    directory.append(fields({{0, 6}, {mode << 16, 4}, {body.size(), 4}})).append(name);
    body.append("PK\3\4").append(common).append(name).append(content);
  }
  return body + directory + "PK\5\6" +
         fields({{0, 4},
                 {members.size(), 2},
                 {members.size(), 2},
                 {directory.size(), 4},
                 {body.size(), 4},
                 {0, 2}});
}

class Archives : public ExportTest {
 protected:
  fs::path zip(const std::vector<Member>& members) const {
    return scratch.write("downloads/pets.zip", zip_of(members));
  }

  fs::path yolo(const std::string& line) const {
    return zip({{"data.yaml", "path: /content/export\ntrain: images\nnames: [cat, dog]"},
                {"images/", ""},
                {"images\\a.jpg", ""},
                {"__MACOSX/images/._a.jpg", ""},
                {"labels/a.txt", line}});
  }

  /// The files that are left anywhere, but for the zip and the locks.
  std::vector<fs::path> strays() const {
    std::vector<fs::path> files;
    for (const auto& entry : fs::recursive_directory_iterator(scratch.folder())) {
      const fs::path name = entry.path().filename();
      if ((entry.is_symlink() || !entry.is_directory()) && name != "pets.zip" && name != ".lock")
        files.push_back(entry);
    }
    return files;
  }
};

TEST_F(Archives, AreReadAsTheirFoldersAndNeverStale) {
  const Dataset first = open(yolo("1 0.5 0.2 0.5 0.2"));
  EXPECT_THAT(records_of(first), ElementsAre("a.jpg 200×100: dog 50 10 100 20"));
  EXPECT_TRUE(lies_in(first.images[0].file, scratch / "cache"));
  EXPECT_EQ(entries_of(scratch / "downloads").size(), 1U);
  const auto time = fs::last_write_time(scratch / "downloads/pets.zip");
  const fs::path replaced = yolo("0 0.5 0.2 0.5 0.2");
  fs::last_write_time(replaced, time);
  const Dataset second = open(replaced);
  EXPECT_THAT(records_of(second), ElementsAre("a.jpg 200×100: cat 50 10 100 20"));
  fs::remove(second.images[0].label_file);  // as a cleaner of old files would
  EXPECT_EQ(records_of(open(replaced)), records_of(second));
  EXPECT_THAT(error_of([&] { open(yolo("x")); }), Mentions("pets.zip/labels/a.txt:1"));
}

TEST_F(Archives, MayLeaveTheirImagesBesideThem) {
  const fs::path image = scratch.write("downloads/images/a.jpg", "");
  const Dataset dataset =
      open(zip({{"annotations.xml", read_text(source_path("fuzz/seeds/cvat.xml"))}}));
  EXPECT_EQ(dataset.images.at(0).file, image);
  EXPECT_EQ(open(zip({{"a.json", R"({"shapes": [], "imagePath": "a.jpg"})"}})).name, "pets");
}

TEST_F(Archives, AreUnpackedOnceForSeveralRanks) {
  std::vector<Member> members(100);
  for (int number = 0; Member& member : members) member = {std::to_string(number++), "content"};
  const fs::path file = zip(members);
  std::vector<std::future<size_t>> ranks(4);
  for (auto& rank : ranks)
    rank = std::async(std::launch::async, [&] { return entries_of(unpacked(file)).size(); });
  for (auto& rank : ranks) EXPECT_EQ(rank.get(), members.size());
  EXPECT_EQ(strays().size(), members.size());
}

TEST_F(Archives, KeepLinksThatStayInside) {
  EXPECT_EQ(read_bytes(unpacked(zip({{"b/link", "../a", true}, {"a/file", "x"}})) / "b/link/file"),
            "x");
}

TEST_F(Archives, ThatLeadOutsideOrArePastALimitAreRefusedAndLeaveNothing) {
  const std::string outside = scratch / "outside";
  for (const auto& [members, reason] : std::vector<std::pair<std::vector<Member>, std::string>>{
           {{{"a", "x"}, {"../b", "x"}}, "\"../b\" leads outside"},
           {{{R"(a\..\..\b)", "x"}}, "leads outside"},
           {{{outside, "x"}}, "leads outside"},
           {{{"C:\\b", "x"}}, "leads outside"},
           {{{"a", outside, true}, {"a/b", "x"}}, "\"a\" is a link"},
           {{{"a/b", "../..", true}}, "\"a/b\" is a link"},
           {{{"here", ".", true}, {"up", "here/..", true}}, "\"up\" is a link"},
           {{{"here", ".", true}, {"here/up", "..", true}}, "take the place of another"},
           {{{"a", "x"}, {"a/b", "x"}}, "take the place of another"},
           {{{"a", "x", false, 2'000'000'000}}, "The limit is 100 times"},
           {{{"a", "longer than it says", false, 1}}, "cannot be read as a zip"}}) {
    EXPECT_THAT(error_of([&] { sources_at(zip(members)); }), Mentions("pets.zip", reason));
    EXPECT_THAT(strays(), ElementsAre()) << reason;
  }
  std::string damaged = zip_of({{"a", "content"}});
  damaged[damaged.find("content")] = 'k';
  EXPECT_THAT(error_of([&] { unpacked(scratch.write("pets.zip", damaged)); }), Mentions("CRC"));
}

}  // namespace
}  // namespace goshawk::test
