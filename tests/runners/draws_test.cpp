#include "runners/draws.hpp"

#include "tests/support/testing.hpp"

namespace sweepd {

class DrawsTest : public testing::Test {
 protected:
  DrawsTest() { make_directories(folder / "env/source"); }

  [[nodiscard]] DrawSpec draw_of(const std::string& job, int round) const {
    return {.ledger = folder / "ledger",
            .job = job,
            .later_jobs = job == "bench" ? Strings() : Strings{"bench"},
            .round = std::to_string(round),
            .checkouts = {"source"},
            .keep = keep,
            .cache_home = folder / "own",
            .users_cache = folder / "user",
            .kept_caches = kept_caches,
            .built_caches = {"built"},
            .run_started_ns = INT64_MAX};
  }
  void put(const Strings& files) const {
    for (const std::string& file : files) {
      make_directories((folder / file).parent_path());
      write_file(folder / file, "x");
    }
  }
  void launch(const std::string& job, int round, const Strings& files, bool has_results = true) const {
    const DrawSpec draw = draw_of(job, round);
    begin_draw(draw);
    put(files);
    Strings added;
    for (const std::string& name : list_folder(folder / "env/source")) added.push_back("source/" + name);
    note_draw(draw, passing_files(draw, folder / "env", added), has_results);
  }
  [[nodiscard]] Strings present(Strings files) const {
    std::erase_if(files, [&](const std::string& file) { return !is_present(folder / file); });
    return files;
  }

  TempFolder folder;
  Strings keep;
  Strings kept_caches;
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
  keep = {"data", "*.npy"};
  kept_caches = {"mine", "model.bin"};
  put({"user/huggingface/old", "user/built/tool", "user/tuner/pick"});
  const Strings prepared{"env/source/inputs/a", "own/inputs/a"};
  const Strings lasting{"env/source/crate/target/x",
                        "env/source/data/x",
                        "env/source/out/y.npy",
                        "own/huggingface/new",
                        "own/pip/wheel",
                        "own/mine/x",
                        "own/model.bin"};
  const Strings drawn{"env/source/inputs/pick", "own/inputs/pick", "env/source/out/pick", "own/tuner/other",
                      "own/built/pick"};
  launch("first", 1, prepared, false);
  launch("bench", 1, lasting);
  launch("bench", 1, drawn);
  launch("first", 2, {}, false);
  launch("bench", 2, {});
  EXPECT_EQ(present(prepared), prepared);
  EXPECT_EQ(present(lasting), lasting);
  EXPECT_THAT(present(drawn), IsEmpty());
  EXPECT_EQ(present({"own/built/tool", "user/huggingface/new", "user/mine/x", "user/tuner/pick"}).size(), 4);
  EXPECT_THAT(present({"own/tuner/pick", "user/tuner/other", "user/pip"}), IsEmpty());
}

TEST_F(DrawsTest, AFolderThatLastsMayHaveBeenThereAlready) {
  keep = {"data"};
  const Strings added{"source/target/release/deps/x", "source/data/big.bin", "source/src/pick"};
  put({"env/" + added[0], "env/" + added[1], "env/" + added[2]});
  EXPECT_THAT(passing_files(draw_of("bench", 1), folder / "env", added),
              ElementsAre(testing::EndsWith("src/pick")));
}

TEST_F(DrawsTest, WhereNoJobGivesResultsOnlyItsNameMakesOnePreparing) {
  for (const int round : {1, 2}) {
    launch("download", round, round == 1 ? Strings{"env/source/inputs"} : Strings(), false);
    launch("gemm", round, round == 1 ? Strings{"env/source/pick"} : Strings(), false);
    launch("bench", round, {}, false);
  }
  EXPECT_THAT(list_folder(folder / "env/source"), ElementsAre("inputs"));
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
