#include "daemon/place/ledgers.hpp"
#include "daemon/place/relocation.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

TEST(Place, HasOneAddressHoweverItIsSpelt) {
  EXPECT_EQ(place_named("s3://perf//a/b/", "/work"), "s3://perf/a/b");
  EXPECT_EQ(place_named("s3://perf/", "/work"), "s3://perf");
  EXPECT_EQ(place_named("../kept/./history/", "/work/sweep"), "/work/kept/history");
}

TEST(Place, IsAFolderOrABucket) {
  for (const char* given : {"", " ", "/", "s3://", "s3://a b/c", "s3://perf/../other", "gs://perf/history"})
    EXPECT_THROW(std::ignore = place_named(given, "/work"), Error) << given;
}

TEST(Place, AnotherPodsFoldersBecomeThisOnesAndThoseThatOnlyLookAlikeStay) {
  Recipe there;
  Recipe here;
  there.sweep_dir = "/pod1/clone/nightly";
  here.sweep_dir = "/sweeps/nightly";
  there.checkouts.emplace_back().repo = "/pod1/clone";
  here.checkouts.emplace_back().repo = "/pod2/clone";
  Json spec = {{"/pod1/clone/x", {"-r /pod1/clone/nightly/a.txt", "file:///pod1/clone", 1}},
               {"others", "/pod1/clone2 /mnt/pod1/clone"}};
  Relocation(there, here).apply(spec);
  const Json expected = {{"/pod2/clone/x", {"-r /sweeps/nightly/a.txt", "file:///pod2/clone", 1}},
                         {"others", "/pod1/clone2 /mnt/pod1/clone"}};
  EXPECT_EQ(spec, expected);
}

}  // namespace sweepd
