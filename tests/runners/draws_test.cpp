#include "runners/draws.hpp"

#include "tests/support/testing.hpp"

namespace sweepd {

class DrawsTest : public testing::Test {
 protected:
  DrawsTest() { make_directories(folder / "env/source"); }

  [[nodiscard]] DrawSpec draw_of(const std::string& job, int round) const {
    return {folder / "ledger", job,       std::to_string(round),
            {"source"},        keep,      folder / "own",
            folder / "user",   {"built"}, INT64_MAX};
  }
  void put(const Strings& files) const {
    for (const std::string& file : files) {
      make_directories((folder / file).parent_path());
      write_file(folder / file, "x");
    }
  }
  void launch(const std::string& job, int round, const Strings& files, bool is_preparing = false) const {
    const DrawSpec draw = draw_of(job, round);
    begin_draw(draw);
    put(files);
    Strings added;
    for (const std::string& name : list_folder(folder / "env/source")) added.push_back("source/" + name);
    note_draw(draw, passing_files(draw, folder / "env", added), is_preparing);
  }
  [[nodiscard]] Strings present(Strings files) const {
    std::erase_if(files, [&](const std::string& file) { return !is_present(folder / file); });
    return files;
  }

  TempFolder folder;
  Strings keep;
};

TEST_F(DrawsTest, AJobsFilesGoBeforeItsNextRoundAndNoSooner) {
  const Strings files{"env/source/.tuning/deep/pick", "env/source/odd \n\xff name", "own/tuner/pick"};
  launch("bench", 1, files);
  launch("bench", 1, {});
  launch("other", 2, {});
  EXPECT_EQ(present(files), files);
  launch("bench", 2, {});
  EXPECT_THAT(list_folder(folder / "env/source"), IsEmpty());
  EXPECT_THAT(list_folder(folder / "own"), IsEmpty());
}

TEST_F(DrawsTest, WhatWasPreparedBuiltDownloadedOrNamedStays) {
  keep = {"data", "*.npy", "~/.cache/mine"};
  put({"user/huggingface/old", "user/built/tool", "user/tuner/pick"});
  const Strings prepared{"env/source/inputs/a", "own/inputs/a"};
  const Strings lasting{"env/source/crate/target/x", "env/source/data/x", "env/source/out/y.npy",
                        "own/huggingface/new",       "own/pip/wheel",     "own/mine/x"};
  const Strings drawn{"env/source/inputs/pick", "own/inputs/pick", "env/source/out/pick", "own/tuner/other"};
  launch("prepare", 1, prepared, true);
  launch("bench", 1, lasting);
  launch("bench", 1, drawn);
  launch("prepare", 2, {}, true);
  launch("bench", 2, {});
  EXPECT_EQ(present(prepared), prepared);
  EXPECT_EQ(present(lasting), lasting);
  EXPECT_THAT(present(drawn), IsEmpty());
  EXPECT_EQ(present({"own/built/tool", "user/huggingface/new", "user/mine/x", "user/tuner/pick"}).size(), 4);
  EXPECT_THAT(present({"own/tuner/pick", "user/tuner/other", "user/pip"}), IsEmpty());
}

TEST_F(DrawsTest, NothingIsRemovedThroughALink) {
  put({"user/data/x"});
  std::filesystem::create_symlink(folder / "user/data", folder / "env/source/linked");
  launch("bench", 1, {"env/source/swapped/x"});
  remove_tree(folder / "env/source/swapped");
  std::filesystem::create_symlink(folder / "user/data", folder / "env/source/swapped");
  launch("bench", 2, {});
  EXPECT_TRUE(is_present(folder / "user/data/x"));
  EXPECT_THAT(list_folder(folder / "env/source"), IsEmpty());
}

}  // namespace sweepd
