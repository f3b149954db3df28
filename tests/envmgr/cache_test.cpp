#include "base/clock.hpp"
#include "envmgr/cache/eviction.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

Strings evicted_at(Bytes limit, const Strings& keep = {}) {
  const std::vector<CacheItem> items{
      {.kind = ItemKind::kPackage, .key = "shared", .bytes = 100, .last_used = 0},
      {.key = "old", .bytes = 10, .uses = {{"shared", 100}}, .last_used = 1},
      {.key = "new", .bytes = 10, .uses = {{"shared", 100}}, .last_used = 2},
      {.kind = ItemKind::kDownloads, .key = "downloads", .bytes = 5, .last_used = 3}};
  Strings keys;
  for (const CacheItem& item : plan_eviction(items, limit, keep)) keys.push_back(item.key);
  return keys;
}

}  // namespace

TEST(Eviction, DownloadsGoFirstThenTheLeastRecentlyUsedAndNeverWhatIsNeeded) {
  EXPECT_THAT(evicted_at(125), IsEmpty());
  EXPECT_THAT(evicted_at(110), ElementsAre("downloads", "old"));
  EXPECT_THAT(evicted_at(0), ElementsAre("downloads", "old", "new", "shared"));
  EXPECT_THAT(evicted_at(0, {"old"}), ElementsAre("downloads", "new"));
}

TEST(Manifest, ATreeIsLinkedExceptWhereItNamesItsPlace) {
  const TempFolder folder;
  make_directories(folder / "AAA/env");
  write_file(folder / "AAA/env/script", "#!AAA");
  write_file(folder / "AAA/env/data", "AAA");
  Manifest manifest = survey_tree(folder / "AAA").manifest;
  manifest.at("env/script").names_its_place = 1;
  link_tree(folder / "AAA", folder / "BBB", decode_manifest(encode_manifest(manifest)).value(), "AAA", "BBB");
  EXPECT_EQ(read_file(folder / "BBB/env/script"), "#!BBB");
  EXPECT_EQ(status_of(folder / "BBB/env/data")->st_ino, manifest.at("env/data").inode);
}

TEST(Manifest, ChangesAreFoundButPythonsOwnCachesAreNone) {
  const TempFolder folder;
  make_directories(folder / "env/__pycache__");
  for (const char* name : {"env/kept", "env/edited", "env/removed"}) write_file(folder / name, "1");
  const Manifest manifest = survey_tree(folder / "").manifest;
  wait_for_file_clock_tick();
  for (const char* name : {"env/edited", "env/added", "env/__pycache__/x.pyc"})
    write_file(folder / name, "2");
  remove_tree(folder / "env/removed");
  const TreeChanges changes = find_changes(folder / "", manifest, std::nullopt);
  EXPECT_THAT(changes.added, ElementsAre("env/added"));
  EXPECT_THAT(changes.damaged, ElementsAre("env/edited", "env/removed"));
  EXPECT_THAT(changes.written_inodes, ElementsAre(manifest.at("env/edited").inode));
}

TEST(Manifest, OneThatIsCutOffIsRefused) {
  const std::string bytes = encode_manifest({{"a", {}}, {"b", {}}});
  for (std::size_t length = 0; length < bytes.size(); ++length)
    ASSERT_FALSE(decode_manifest(bytes.substr(0, length))) << length;
}

}  // namespace sweepd
