// Which figures are one series, from side to side and from night to night.

#include "daemon/alerts/judge.hpp"
#include "daemon/analysis/compare_runs.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "daemon/compare/rankings.hpp"
#include "daemon/history/history.hpp"
#include "results/series/units.hpp"
#include "tests/support/stored_runs.hpp"

namespace sweepd {

class SeriesTest : public StoredRuns {
 protected:
  using Writer = std::function<Files(const PlannedTask&)>;

  static RunSpec sweep(const Strings& configs = {"a", "b"}, const SeriesRules& rules = {}) {
    RunSpec spec = spec_of(configs);
    spec.repeat = 6;
    spec.jobs[0].rules = rules;
    return spec;
  }
  static Writer always(const Files& files) {
    return [files](const PlannedTask& /*task*/) { return files; };
  }
  /// Each config writes its one file in every round.
  static Writer by_config(const StringMap& texts, const std::string& name = "r.json") {
    return [=](const PlannedTask& task) { return Files{{name, texts.at(task.config)}}; };
  }
  static std::string own(const std::string& benchmark, double value, const Json& more = Json::object()) {
    // Round readings that never vary would be those of a coarse timer.
    const bool is_inverse = parse_unit(text_member(more, "unit")).is_inverse;
    Json record{{"benchmark", benchmark}, {"value", is_inverse ? value / 1.0001 : value * 1.0001}};
    record.update(more);
    return dump_json(record) + "\n";
  }

  ComparisonView compare(const Writer& writer, const RunSpec& spec = sweep()) {
    return compare_runs({{database}, add_written(spec, writer)});
  }
  ComparisonView compare_two(RunId earlier, RunId later) {
    return compare_runs({{database}, later, earlier});
  }

  /// Those of one metric.
  static Strings verdicts(const ComparisonView& view, const std::string& metric) {
    Strings lines;
    for (const ComparisonRow& row : view.comparisons) {
      if (row.metric == metric)
        lines.push_back(
            formatted("{} {}", with_variant(row.benchmark, row.variant), name_of(row.verdict.value())));
    }
    std::ranges::sort(lines);
    return lines;
  }
  static ComparisonRow row_of(const ComparisonView& view, const std::string& metric) {
    const auto found = std::ranges::find(view.comparisons, metric, &ComparisonRow::metric);
    return view.comparisons.at(static_cast<std::size_t>(found - view.comparisons.begin()));
  }

  /// Runs nights of one config, and gives the alerts of the last.
  std::vector<Alert> add_nights(int count, const Files& files, const SeriesRules& rules = {}) {
    RunSpec spec = nightly();
    spec.jobs[0].rules = rules;
    std::vector<Alert> alerts;
    for (int night = 0; night < count; ++night)
      alerts = judge_run({{database}, add_written(spec, always(files))}).alerts;
    return alerts;
  }
  std::vector<TrackView> history(const Strings& metrics = {}) {
    ReadHistory request{{database}, store.runs.get(1).sweep_identity(), 100};
    request.metric = metrics;
    return parse_json(history_of_sweep(request).json).get<HistoryView>().benchmarks;
  }

  /// As 0.2.0 stored a serving run's time to its first token.
  static Measurement stored_earlier(const std::string& variant, double seconds, const std::string& settings) {
    return {"chat", "median_ttft_ms", seconds, "s", Better::kLower, true, variant, settings};
  }
};

TEST_F(SeriesTest, UnitsOfOneDimensionAreConverted) {
  for (const auto& [before, value, after, ratio] :
       std::vector<std::tuple<std::string, double, std::string, double>>{{"GiB/s", 512, "MiB/s", 0.5},
                                                                         {"it/s", 2, "s/it", 0.5},
                                                                         {"ms/it", 500, "it/s", 2},
                                                                         {"GB", 2000, "MB", 2},
                                                                         {"Gbit/s", 62.5, "MB/s", 0.5},
                                                                         {"TFLOPS", 500, "GFLOP/s", 0.5},
                                                                         {"ktok/s", 500, "tokens/sec", 0.5},
                                                                         {"ns", 2000, "ps", 2},
                                                                         {"Mbps", 500, "kbps", 0.5}}) {
    const ComparisonView view = compare(
        by_config({{"a", own("x", 1, {{"unit", before}})}, {"b", own("x", value, {{"unit", after}})}}));
    ASSERT_THAT(verdicts(view, "time"), ElementsAre("x regressed")) << before;
    EXPECT_NEAR(view.comparisons[0].ratio.value_or(0), ratio, 1e-9) << before;
  }
  const ComparisonView view =
      compare(by_config({{"a", own("x", 1, {{"unit", "GB/s"}})}, {"b", own("x", 1, {{"unit", "ms"}})}}));
  EXPECT_THAT(view.comparisons[0].note.value_or(""), HasSubstr("cannot be converted to 'GB/s'"));
}

TEST_F(SeriesTest, ASideWithoutAUnitIsTakenToHaveTheOthers) {
  const StringMap tables{{"a", "N,Triton\n256.000000,2.5\n"}, {"b", "N,Triton (ms)\n256.000000,5.0\n"}};
  const ComparisonRow slower = compare(by_config(tables, "softmax.csv")).comparisons.at(0);
  EXPECT_NEAR(slower.ratio.value_or(0), 2, 1e-9);
  EXPECT_EQ(slower.verdict, Verdict::kRegressed);
  EXPECT_EQ(slower.better, Better::kLower);
  const ComparisonRow faster = compare(by_config(tables, "softmax.csv"), sweep({"b", "a"})).comparisons.at(0);
  EXPECT_NEAR(faster.ratio.value_or(0), 0.5, 1e-9);
  EXPECT_EQ(faster.verdict, Verdict::kImproved);
  // Seconds are a unit, whatever the metric is called.
  const auto prefill = [](double value, const char* unit) {
    return own("x", value, {{"metric", "prefill"}, {"unit", unit}});
  };
  for (const Strings& order : {Strings{"a", "b"}, Strings{"b", "a"}})
    EXPECT_THAT(
        verdicts(compare(by_config({{"a", prefill(1, "s")}, {"b", prefill(1000, "ms")}}), sweep(order)),
                 "prefill"),
        ElementsAre("x unchanged"));
}

TEST_F(SeriesTest, TheOnlyModelsOfTheSidesArePaired) {
  const auto model = [](const char* name, double ttft) {
    return served({{"model_id", name}, {"median_ttft_ms", ttft}});
  };
  const ComparisonView view =
      compare(by_config({{"a", model("f16", 40)}, {"b", model("q4", 20)}, {"c", model("q8", 80)}}),
              sweep({"a", "b", "c"}));
  EXPECT_THAT(verdicts(view, "median_ttft_ms"),
              ElementsAre("q4 [request_rate=4] improved", "q8 [request_rate=4] regressed"));
  EXPECT_THAT(view.comparisons[0].note.value_or(""),
              HasSubstr("'q8 request_rate=4' is compared with the baseline's 'f16 request_rate=4'"));
  EXPECT_THAT(verdicts(compare(by_config({{"a", model("x", 1) + model("y", 1)}, {"b", model("z", 1)}})),
                       "median_ttft_ms"),
              ElementsAre("x [request_rate=4] missing", "y [request_rate=4] missing",
                          "z [request_rate=4] inconclusive"));
  EXPECT_THAT(verdicts(compare(by_config({{"a", own("x", 1)}, {"b", own("y", 1)}})), "time"),
              ElementsAre("x missing", "y inconclusive"));
}

TEST_F(SeriesTest, AReleaseThatRecordsAnotherSettingGoesOnButAnotherLoadDoesNot) {
  const auto load = [](int rate, const Json& most) {
    return served({{"request_rate", rate}, {"max_concurrency", most}});
  };
  EXPECT_THAT(verdicts(compare(by_config({{"a", load(1, {}) + load(2, {})}, {"b", load(2, 8) + load(1, 8)}})),
                       "error_rate"),
              ElementsAre("chat [request_rate=1 max_concurrency=8] unchanged",
                          "chat [request_rate=2 max_concurrency=8] unchanged"));
  EXPECT_THAT(verdicts(compare(by_config({{"a", load(1, {})}, {"b", load(2, {})}})), "error_rate"),
              ElementsAre("chat [request_rate=1] missing", "chat [request_rate=2] inconclusive"));
}

TEST_F(SeriesTest, DoingLessIsNeitherImprovedNorUnchanged) {
  const auto after = [&](int tokens, double ttft) {
    return compare(by_config(
        {{"a", served()}, {"b", served({{"total_output_tokens", 200 * tokens}, {"median_ttft_ms", ttft}})}}));
  };
  const ComparisonView less = after(64, 20);
  EXPECT_EQ(row_of(less, "median_ttft_ms").verdict, Verdict::kInconclusive);
  EXPECT_THAT(row_of(less, "median_ttft_ms").note.value_or(""),
              HasSubstr("different work: output_len (128, 64)"));
  EXPECT_EQ(row_of(less, "output_throughput").verdict, Verdict::kInconclusive);
  EXPECT_EQ(row_of(less, "error_rate").verdict, Verdict::kUnchanged);
  EXPECT_EQ(row_of(after(64, 80), "median_ttft_ms").verdict, Verdict::kRegressed);
  EXPECT_EQ(row_of(after(127, 20), "median_ttft_ms").verdict, Verdict::kImproved);
  EXPECT_EQ(row_of(after(126, 39.3), "median_ttft_ms").verdict, Verdict::kInconclusive);
}

TEST_F(SeriesTest, WorkThatWobblesOnBothSidesCostsNoVerdict) {
  const ComparisonView view = compare([](const PlannedTask& task) {
    const int length = 200 + (task.round * 17 + (task.config == "a" ? 0 : 29)) % 50;
    return Files{{"r.json", served({{"total_input_tokens", 200 * length}, {"median_ttft_ms", 40.01}})}};
  });
  EXPECT_THAT(verdicts(view, "median_ttft_ms"), ElementsAre("chat [request_rate=4] unchanged"));
}

TEST_F(SeriesTest, AnErrorRateRegressesFromOnePointWhateverTheLeastEffect) {
  for (const double min_effect : {0.01, 0.1}) {
    RunSpec spec = sweep();
    spec.repeat = 4;
    spec.min_effect = min_effect;
    const auto row = [&](int before, int after) {
      return row_of(compare(by_config({{"a", served({{"completed", 200 - before}})},
                                       {"b", served({{"completed", 200 - after}})}}),
                            spec),
                    "error_rate");
    };
    EXPECT_EQ(row(0, 1).verdict, Verdict::kUnchanged);
    EXPECT_EQ(row(0, 2).verdict, Verdict::kRegressed);
    EXPECT_EQ(row(100, 102).verdict, Verdict::kRegressed);
    EXPECT_EQ(row(20, 0).verdict, Verdict::kImproved);
    EXPECT_EQ(shown_change(row(0, 200)), "+100.0 points");
    EXPECT_FALSE(row(1, 3).ratio);
  }
}

TEST_F(SeriesTest, RequestsThatFailInOneRepeatOfThreeCount) {
  const ComparisonView view = compare([](const PlannedTask& task) {
    const int completed = task.config == "b" ? 110 : 200;
    return Files{{"run1.json", served()},
                 {"run2.json", served({{"completed", completed},
                                       {"total_input_tokens", completed * 512},
                                       {"total_output_tokens", completed * 128}})},
                 {"run3.json", served()}};
  });
  EXPECT_EQ(shown_change(row_of(view, "error_rate")), "+15.0 points");
}

TEST_F(SeriesTest, AGoodputOfZeroIsTheWorstInAnyUnit) {
  const auto goodput = [](double value, const char* unit) {
    return own("x", value, {{"metric", "goodput"}, {"unit", unit}});
  };
  EXPECT_THAT(
      verdicts(compare(by_config({{"a", goodput(0.5, "s/req")}, {"b", goodput(0, "req/s")}})), "goodput"),
      ElementsAre("x regressed"));
}

TEST_F(SeriesTest, HalfTheWorkInEveryRoundShowsHoweverTheRoundsDiffer) {
  const ComparisonView view = compare([](const PlannedTask& task) {
    const int length = (task.round % 2 == 0 ? 128 : 400) / (task.config == "b" ? 2 : 1);
    return Files{{"r.json", served({{"total_output_tokens", 200 * length}})}};
  });
  EXPECT_EQ(row_of(view, "median_ttft_ms").verdict, Verdict::kInconclusive);
}

TEST_F(SeriesTest, OneLaunchThatDidOtherWorkDoesNotMoveItsNight) {
  add_written(sweep({"a"}), [](const PlannedTask& task) {
    return Files{
        {"r.json", task.round == 3 ? served({{"completed", 199}, {"median_ttft_ms", 400}}) : served()}};
  });
  EXPECT_THAT(history({"median_ttft_ms"}).at(0).values, ElementsAre(0.04));
}

TEST_F(SeriesTest, LessWorkIsNeitherALevelNorARecovery) {
  const auto night = [](int length, double ttft) {
    return Files{{"r.json", served({{"total_input_tokens", 200 * length}, {"median_ttft_ms", ttft}})}};
  };
  add_nights(5, night(512, 40));
  add_nights(4, night(100, 10));
  EXPECT_THAT(add_nights(2, night(512, 40)), IsEmpty());
  std::vector<Alert> alerts = add_nights(2, night(512, 80));
  ASSERT_EQ(alerts.size(), 1);
  store.alerts.save(alerts[0]);
  EXPECT_THAT(add_nights(2, night(256, 40)), IsEmpty());
  EXPECT_TRUE(add_nights(2, night(512, 40)).at(0).series.at(0).recovered_in);
}

TEST_F(SeriesTest, AFileKeepsItsSeriesWhenANamesakeJoinsIt) {
  add_nights(6, {{"short.json", served()}});
  const std::vector<Alert> alerts =
      add_nights(2, {{"short.json", served({{"median_ttft_ms", 80}})},
                     {"long.json", served({{"total_input_tokens", 200 * 4096}})}});
  EXPECT_EQ(alerts.at(0).series.at(0).variant, "request_rate=4 file=short");
}

TEST_F(SeriesTest, ARunOfAnotherJobLeavesAJobsRulesAsTheyWere) {
  const RunId whole =
      add_written(sweep({"a"}, {{{.pattern = "*", .main = false}, {.pattern = "p99*", .main = true}}}),
                  always({{"r.json", served()}}));
  RunSpec part = sweep({"a"});
  part.jobs[0].name = "other";
  part.origin.is_adjusted = true;
  EXPECT_THAT(verdicts(compare_two(whole, add_run(part)), "p99_ttft_ms"),
              ElementsAre("chat [request_rate=4] inconclusive"));
}

TEST_F(SeriesTest, ASettingThatLosesRequestsIsNotRankedBest) {
  const RunId run = add_written(
      sweep(), by_config({{"a", served()}, {"b", served({{"completed", 150}, {"median_ttft_ms", 5}})}}));
  for (const RankingView& ranking : rank_settings({{database}, run, "config"}).rankings) {
    EXPECT_EQ(ranking.entries.at(0).value.get<std::string>(), "a") << ranking.metric;
    EXPECT_EQ(ranking.unranked.size(), ranking.metric == "error_rate" ? 0 : 1);
  }
}

TEST_F(SeriesTest, WhatWasLeftOutReachesTheComparisonWithItsReason) {
  const std::string both = own("never", 1, {{"status", "skipped"}}) + own("ok", 1, {{"setup_time", 0.25}});
  const ComparisonView view =
      compare(by_config({{"a", both + own("x", 1)}, {"b", both + own("x", 1, {{"error", "OOM"}})}}));
  EXPECT_EQ(view.comparisons.at(0).note, "it failed, or is gone; error: OOM");
  const std::string text = comparison_table(view, false);
  EXPECT_THAT(text, HasSubstr("1 missing, 1 unchanged. Left out for a fault: 3."));
  EXPECT_THAT(text, HasSubstr("Left out of a j, in 6 launches: never time (status: skipped)."));
  EXPECT_THAT(text, testing::Not(HasSubstr("setup_time")));
  EXPECT_THAT(comparison_table(view, true), HasSubstr("ok setup_time (only \"value\" is read"));
}

TEST_F(SeriesTest, TheUserSaysWhatIsASettingAndWhatABenchmarkIsCalled) {
  const auto seeds = always(
      {{"r.json", own("x", 1, {{"seed", 1}, {"tag", "p"}}) + own("x", 2, {{"seed", 2}, {"tag", "q"}})}});
  EXPECT_THAT(verdicts(compare(seeds), "time"), ElementsAre("x [tag=p] unchanged", "x [tag=q] unchanged"));
  EXPECT_THAT(verdicts(compare(seeds, sweep({"a", "b"}, {.settings = {.vary = {"seed"}}})), "time"),
              ElementsAre("x [seed=1] unchanged", "x [seed=2] unchanged"));
  EXPECT_THAT(verdicts(compare(seeds, sweep({"a", "b"}, {.settings = {.ignore = {"tag"}}})), "time"),
              ElementsAre("x unchanged"));
  const auto labelled = by_config({{"a", served({{"label", "old"}})}, {"b", served({{"label", "new"}})}});
  EXPECT_THAT(
      verdicts(compare(labelled, sweep({"a", "b"}, {.settings = {.ignore = {"label"}}})), "error_rate"),
      ElementsAre("chat [request_rate=4] unchanged"));

  EXPECT_THAT(verdicts(compare(always({{"r.json", served() + served({{"request_rate", 8}})}}),
                               sweep({"a", "b"}, {.settings = {.ignore = {"request_rate"}}})),
                       "error_rate"),
              ElementsAre("chat unchanged"));

  const RunSpec renaming = sweep({"a", "b"}, {.rename = {{"gemm_*", "gemm"}}});
  EXPECT_THAT(
      verdicts(compare(by_config({{"a", own("gemm_v1", 1)}, {"b", own("gemm_v2", 2)}}), renaming), "time"),
      ElementsAre("gemm regressed"));
  EXPECT_THAT(
      verdicts(compare(always({{"r.json", own("gemm_v1", 1) + own("gemm_v2", 2)}}), renaming), "time"),
      ElementsAre("gemm_v1 unchanged", "gemm_v2 unchanged"));
}

TEST_F(SeriesTest, ANameThatMatchesNothingIsReported) {
  const SeriesRules rules{{{.pattern = "p99_tft_ms", .main = true}, {.pattern = "median_*", .main = true}},
                          {.vary = {"sed"}},
                          {{"caht", "x"}}};
  EXPECT_THAT(compare(always({{"r.json", served()}}), sweep({"a", "b"}, rules)).notes,
              ElementsAre(HasSubstr("'p99_tft_ms', under 'metrics' of the job j, matches no metric of its "
                                    "results; did you mean 'p99_ttft_ms'?"),
                          HasSubstr("'caht', under 'rename'"), HasSubstr("'sed', under 'vary'")));
}

TEST_F(SeriesTest, AnyStoredMetricCanBeCompared) {
  CompareRuns request{
      {database}, add_written(sweep(), by_config({{"a", served()}, {"b", served({{"p99_ttft_ms", 900}})}}))};
  request.metrics = {"p99*"};
  const ComparisonView view = compare_runs(request);
  EXPECT_EQ(view.comparisons.size(), 1);
  EXPECT_THAT(verdicts(view, "p99_ttft_ms"), ElementsAre("chat [request_rate=4] regressed"));
  request.metrics = {"p99_tft_ms"};
  EXPECT_THAT(error_of([&] { compare_runs(request); }), HasSubstr("did you mean 'p99_ttft_ms'?"));
}

TEST_F(SeriesTest, AMetricThatIsMadeMainHasItsHistoryAndOneThatNoLongerIsHasNotVanished) {
  const SeriesRules with_tail{.metrics = {{.pattern = "p99_ttft_ms", .main = true}}};
  add_nights(5, {{"r.json", served()}});
  EXPECT_EQ(history({"p99_ttft_ms"}).at(0).values.size(), 5);
  EXPECT_THAT(add_nights(1, {{"r.json", served()}}, with_tail), IsEmpty());
  const std::vector<TrackView> tracks = history();
  EXPECT_EQ(tracks.size(), 4);
  for (const TrackView& track : tracks) EXPECT_EQ(track.values.size(), 6) << track.metric;
  EXPECT_THAT(add_nights(1, {{"r.json", served()}}), IsEmpty());
  EXPECT_THAT(add_nights(1, {{"r.json", served()}},
                         {.metrics = {{.pattern = "*", .main = false}, with_tail.metrics[0]}}),
              IsEmpty());
  EXPECT_EQ(history().size(), 1);
}

TEST_F(SeriesTest, HistoryAndAlertsGoOnAcrossAModelAndAUnit) {
  const auto night = [](const char* model, double ttft, double rate, const char* unit) {
    return Files{{"s.json", served({{"model_id", model}, {"median_ttft_ms", ttft}})},
                 {"r.json", own("copy", rate, {{"unit", unit}})}};
  };
  add_nights(6, night("f16", 40, 1, "GiB/s"));
  EXPECT_THAT(add_nights(1, night("q8", 40, 1024, "MiB/s")), IsEmpty());
  const std::vector<Alert> alerts = add_nights(2, night("q4", 80, 512, "MiB/s"));
  ASSERT_EQ(alerts.size(), 1);
  ASSERT_EQ(alerts[0].series.size(), 2);
  for (const AlertedSeries& one : alerts[0].series)
    EXPECT_NEAR(one.ratio().value_or(0), one.benchmark == "q4" ? 2 : 0.5, 1e-6);
  for (const TrackView& track : history()) EXPECT_EQ(track.values.size(), 9) << track.metric;
}

TEST_F(SeriesTest, ANightlysErrorRateAlertsFromAPointAndLessWorkIsNoImprovement) {
  add_nights(6, {{"r.json", served()}});
  EXPECT_THAT(add_nights(3, {{"r.json", served({{"completed", 199}})}}), IsEmpty());
  const std::vector<Alert> alerts =
      add_nights(3, {{"r.json", served({{"completed", 150}, {"median_ttft_ms", 20}})}});
  ASSERT_EQ(alerts.size(), 1);
  EXPECT_EQ(alerts[0].series.at(0).metric, "error_rate");
  EXPECT_NEAR(alerts[0].series.at(0).value.value_or(0), 0.25, 0.01);
  EXPECT_EQ(history({"median_ttft_ms"}).at(0).change_points.at(0).verdict, Verdict::kInconclusive);
}

TEST_F(SeriesTest, ASeriesThatTheUserDividesHasNotVanished) {
  const Files files{{"r.json", own("x", 1, {{"seed", 1}}) + own("x", 2, {{"seed", 2}})}};
  add_nights(5, files);
  EXPECT_THAT(add_nights(1, files, {.settings = {.vary = {"seed"}}}), IsEmpty());
}

TEST_F(SeriesTest, WhatWasStoredUnderAMeasuredAmountStillLinesUp) {
  const std::string of_vllm = R"({"num_prompts":"200","output_len":"128"})";
  const auto add_earlier = [&](const Launcher& launcher) { return add_measured(sweep({"a"}), launcher); };
  const RunId wobbling = add_earlier([&](const PlannedTask& task) {
    return std::vector{stored_earlier(
        formatted("request_rate=4 input_len={}", task.round % 2 == 0 ? 500 : 512), 0.04001, of_vllm)};
  });
  const RunId today = add_written(sweep({"a"}), always({{"r.json", served()}}));
  EXPECT_THAT(verdicts(compare_two(wobbling, today), "median_ttft_ms"),
              ElementsAre("chat [request_rate=4] unchanged"));

  const RunId two_lengths = add_earlier([&](const PlannedTask& /*task*/) {
    return std::vector{stored_earlier("request_rate=4 input_len=512", 0.04001, of_vllm),
                       stored_earlier("request_rate=4 input_len=8192", 0.4, of_vllm)};
  });
  const RunId two_files = add_written(
      sweep({"a"}),
      always({{"short.json", served()},
              {"long.json", served({{"total_input_tokens", 200 * 8191}, {"median_ttft_ms", 800}})}}));
  EXPECT_THAT(
      verdicts(compare_two(two_lengths, two_files), "median_ttft_ms"),
      ElementsAre("chat [request_rate=4 file=long] regressed", "chat [request_rate=4 file=short] unchanged"));

  const RunId counted = add_earlier([&](const PlannedTask& /*task*/) {
    return std::vector{stored_earlier("random request_rate=4 completed=200", 0.04001, "")};
  });
  const Json of_sglang{
      {"dataset_name", "random"}, {"total_output_tokens_retokenized", 1}, {"backend", "chat"}};
  EXPECT_THAT(
      verdicts(compare_two(counted, add_written(sweep({"a"}), always({{"r.json", served(of_sglang)}}))),
               "median_ttft_ms"),
      ElementsAre("chat [random request_rate=4] unchanged"));
}

}  // namespace sweepd
