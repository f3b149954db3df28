#include "results/profiles/explain.hpp"
#include "results/profiles/profile_names.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

Explanation explain_contents(const std::string& before, const std::string& after,
                             const std::optional<Focus>& focus = {}) {
  const TempFolder folder;
  write_file(folder / "before", before);
  write_file(folder / "after", after);
  return explain_profiles({folder / "before"}, {folder / "after"}, focus);
}

std::string kernel_event(const char* name, double start, double duration, int correlation) {
  return formatted(
      R"({{"ph": "X", "cat": "kernel", "name": "{}", "ts": {}, "dur": {}, "args": {{"device": 2, "stream": 7, "correlation": {}}}}},)",
      name, start, duration, correlation);
}

/// One step, which begins with `backlog` kernels that were launched before the profile.
std::string step_of_kernels(double gemm, int backlog, const std::string& more = "", int compute_units = 104) {
  constexpr double kStart = 1e12;
  std::string events = more;
  double now = kStart;
  for (int turn = -backlog; turn < 10; ++turn) {
    events += kernel_event("gemm", now, gemm, 100 + turn);
    if (turn >= 0)
      events += formatted(
          R"({{"ph": "X", "cat": "cuda_runtime", "name": "launch", "ts": {}, "dur": 1, "args": {{"correlation": {}}}}},)",
          kStart + 1 + 2 * turn, 100 + turn);
    now += gemm;
  }
  return formatted(
      R"({{"deviceProperties": [{{"id": 0, "name": "AMD Radeon Graphics", "numSms": {}}}], "traceEvents": [{})"
      R"({{"ph": "X", "cat": "user_annotation", "name": "ProfilerStep#1", "ts": {}, "dur": {}}}]}})",
      compute_units, events, kStart, now - kStart);
}

}  // namespace

TEST(ProfileFocus, OnlyWhatTheHarnessTimesCountsAndItIsScaledToTheMeasuredTime) {
  const auto stacks = [](int unique, int split, int set_up) {
    return formatted(
        "main;load 900\nmain;test_page (t.py:1);make_input (t.py:9) {}\n"
        "main;test_page (t.py:2);runner (pytest_benchmark/fixture.py:1);unique (a.py:1) {}\n"
        "main;test_page (t.py:2);runner (pytest_benchmark/fixture.py:1);split (a.py:5) {}\n",
        set_up, unique, split);
  };
  const Explanation answer = explain_contents(stacks(500, 1500, 9000), stacks(650, 150, 10),
                                              Focus{"t.py::test_page[a.b]", 80e-6, 320e-6});
  EXPECT_EQ(answer.per, "call");
  ASSERT_EQ(answer.causes.size(), 1U);
  EXPECT_EQ(answer.causes[0].name, "unique (a.py)");
  EXPECT_NEAR(answer.causes[0].before, 20e-6, 1e-9);
  EXPECT_NEAR(answer.causes[0].after, 260e-6, 1e-9);
}

TEST(ProfileFocus, AHarnessOfItsOwnIsTheBusiestProgram) {
  const Explanation answer = explain_contents(
      "cargo;plan 90\nb-0a1b2c3d4e;scan 500\nb-0a1b2c3d4e;copy 500\n",
      "cargo;plan 300\nb-ffee001122;scan 750\nb-ffee001122;copy 250\n", Focus{"header/long", 1, 2, true});
  ASSERT_EQ(answer.causes.size(), 1U);
  EXPECT_EQ(answer.causes[0].name, "scan");
  EXPECT_NEAR(answer.causes[0].change(), 1, 1e-9);
}

TEST(ProfileFocus, AFunctionThatOnlySharesTheBenchmarksNameIsNotTakenForIt) {
  const Explanation answer = explain_contents("main;parse 500\nmain;read 500\n",
                                              "main;parse 500\nmain;read 1500\n", Focus{"parse", 1, 2});
  EXPECT_EQ(answer.per, "profile");
  EXPECT_EQ(answer.causes.at(0).name, "read");
}

TEST(ProfileNames, WhatABuildAddsIsNoPartOfAName) {
  EXPECT_EQ(frame_key("py::Page.parse:/srv/old/core.py"), "Page.parse (core.py)");
  EXPECT_EQ(frame_key("core_lib::parse::h0123456789abcdef"), "core_lib::parse");
  EXPECT_EQ(frame_key("core_lib::parse::hfedcba9876543210 (lib.rs:12)"), "core_lib::parse (lib.rs)");
  EXPECT_EQ(frame_key("__pyx_pf_4core_4Page_12parse"), frame_key("__pyx_pf_4core_4Page_parse"));
  EXPECT_EQ(frame_key("__pyx_pf_4core_3foo_bar"), frame_key("__pyx_pf_4core_5foo_bar"));
  EXPECT_EQ(frame_key("parse.lto_priv.3"), "parse");
  EXPECT_EQ(frame_key("sha256::hash"), "sha256::hash");
}

TEST(ProfileEvents, ImpossibleOnesAreSetAsideWithAWarning) {
  for (const std::string& spoilt :
       {kernel_event("norm", 0, 0, 100), kernel_event("norm", 1e12 + 50, 1e6, 100)}) {
    const Explanation answer = explain_contents(step_of_kernels(100, 0), step_of_kernels(120, 0, spoilt));
    ASSERT_EQ(answer.warnings.size(), 1U);
    EXPECT_THAT(answer.warnings[0], HasSubstr("set aside 1 "));
    ASSERT_EQ(answer.causes.size(), 1U);
    EXPECT_EQ(answer.causes[0].name, "gemm");
  }
}

TEST(ProfileEvents, WorkFromBeforeTheProfileIsNotIdleTime) {
  const Explanation answer = explain_contents(step_of_kernels(100, 4), step_of_kernels(120, 4));
  ASSERT_EQ(answer.causes.size(), 1U);
  EXPECT_NEAR(answer.causes[0].share.value_or(0), 1, 1e-6);
}

TEST(ProfileEvents, NorIsItWhereTheHostRunsAheadAndTheStepStartsBesideIt) {
  const auto trace = [](double gemm) {
    const std::string whole = step_of_kernels(gemm, 4, kernel_event("fill", 1e12, 1, 100));
    return whole.substr(0, whole.rfind(':')) + ": 900}]}";
  };
  const Explanation answer = explain_contents(trace(100), trace(120));
  ASSERT_EQ(answer.causes.size(), 1U);
  EXPECT_NEAR(answer.causes[0].share.value_or(0), 1, 1e-3);
}

TEST(ProfileEvents, TwoCardsOfOneNameAreToldApart) {
  const Explanation answer = explain_contents(step_of_kernels(100, 0), step_of_kernels(100, 0, "", 304));
  EXPECT_THAT(join(answer.warnings, ""), HasSubstr("with 304 compute units"));
}

}  // namespace sweepd
