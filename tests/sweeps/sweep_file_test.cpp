#include "sweeps/read/sweep_file.hpp"

#include "base/json.hpp"
#include "sweeps/read/host_file.hpp"
#include "sweeps/read/overrides.hpp"
#include "sweeps/read/selection.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

RunSpec settings_in(const std::string& text) { return parse_sweep_settings(parse_yaml(text, "s.yaml")); }

Strings cells_of(const std::string& matrix) {
  const RunSpec spec = settings_in("jobs: [{name: j, run: x, matrix: " + matrix + "}]");
  Strings names;
  for (const Cell& cell : spec.jobs[0].cells) names.push_back(cell_name(cell));
  return names;
}

}  // namespace

TEST(SweepFile, AnUnquotedVersionKeepsItsZero) {
  EXPECT_EQ(settings_in("env: {python: 3.10}").recipe.env.python, "3.10");
}

TEST(SweepFile, MaxLossIsAPercentageThatCanBeRuledOut) {
  EXPECT_EQ(settings_in("compare: {max_loss: 25%}").max_loss, 0.25);
  EXPECT_THAT(error_of([] { settings_in("compare: {max_loss: 0.1}"); }),
              HasSubstr("percentage with its sign"));
  EXPECT_THAT(error_of([] { settings_in("compare: {max_loss: 0%}"); }), HasSubstr("above 0%"));
  EXPECT_THAT(error_of([] { settings_in("compare: {min_effect: 5%, max_loss: 2%}"); }),
              HasSubstr("below 'min_effect'"));
}

TEST(SweepFile, KeepNamesPathsInTheCheckoutOrTheCache) {
  const auto kept = [](const std::string& list) {
    return settings_in("jobs: [{name: j, run: x, keep: " + list + "}]").jobs[0].keep;
  };
  EXPECT_THAT(kept("[./data/, '$XDG_CACHE_HOME/tool/', ~/.cache/x, .]"),
              ElementsAre("data", "~/.cache/tool", "~/.cache/x", "*"));
  for (const char* outside : {"/data", "../data", "~/.cache/../x", "$TRITON_CACHE_DIR", "~/.cache"})
    EXPECT_THAT(error_of([&] { kept(outside); }), HasSubstr("removes nothing elsewhere")) << outside;
}

TEST(SweepFile, AMappingInAMatrixGoesByItsName) {
  const std::string tests =
      "test: [{name: small, tp: 1, load: {rate: 4}}, {name: large, tp: 2, flags: --fast}]";
  EXPECT_THAT(cells_of("{" + tests + ", n: [7]}"), ElementsAre("test=small,n=7", "test=large,n=7"));
  EXPECT_THAT(cells_of("{test: [{tp: 1, pp: 2}]}"), ElementsAre("test=tp:1 pp:2"));
  EXPECT_THAT(cells_of("{" + tests + ", exclude: [{test: {tp: 1}}], include: [{test: large, n: 1}]}"),
              ElementsAre("test=large,n=1"));
  const RunSpec spec =
      settings_in("jobs: [{name: j, run: x, gpus_per_task: test.tp, matrix: {" + tests + "}}]");
  EXPECT_EQ(spec.slot_sizes(), (std::set{1, 2}));
  EXPECT_EQ(dump_json(matrix_json(spec.jobs[0].cells[0])),
            R"({"test":{"load":{"rate":4},"name":"small","tp":1}})");
  EXPECT_EQ(spec.jobs[0].cells[0].find("test.load.rate")->text, "4");
}

TEST(SweepFile, AMappingHoldsNoCredentialAndIsExcludedByMembersThatItHas) {
  EXPECT_THAT(error_of([] { cells_of("{t: [{name: a, env: {HF_TOKEN: hush-hush-0123}}]}"); }),
              HasSubstr("cannot hold the credential 'HF_TOKEN'"));
  EXPECT_THAT(cells_of("{t: [{name: a, tokenizer: acme/chat, max_num_batched_tokens: 131072}]}"),
              ElementsAre("t=a"));
  EXPECT_THAT(error_of([] { cells_of("{t: [{name: a}, {name: b}], exclude: [{t: {nmae: a}}]}"); }),
              HasSubstr("did you mean 't.name'?"));
}

TEST(SweepFile, CardsByAMatrixKeyMustSuitEachCellAndItsService) {
  const auto error_in = [](const std::string& keys) {
    return error_of([&] { settings_in("jobs: [{name: j, run: x, gpus_per_task: tp, " + keys + "}]"); });
  };
  EXPECT_THAT(error_in("matrix: {n: [1]}"), HasSubstr("a key of its matrix, but is 'tp'"));
  EXPECT_THAT(error_in("matrix: {tp: [1, many]}"), HasSubstr("but is 'many'"));
  EXPECT_THAT(error_in("matrix: {include: [{tp: 1}, {n: 2}]}"), HasSubstr("the cell 'n=2' has no 'tp'"));
  EXPECT_THAT(error_in("matrix: {tp: [1, 2]}, service: {run: x}"), HasSubstr("add 'tp' to its 'restart_on'"));
  EXPECT_EQ(error_in("matrix: {tp: [1, all]}, service: {run: x, restart_on: tp}"), "");
}

TEST(SweepFile, APartOfTheJobsCanBeChosen) {
  const auto part = [](const Strings& names, const Strings& cells) {
    std::vector<JobSpec> jobs =
        settings_in(
            "jobs: [{name: prepare, run: x, matrix: {t: [b]}}, {name: j, run: x, matrix: {t: [{name: "
            "a, tp: 1}, {name: b, tp: 2}], n: [1, 2, 3]}}]")
            .jobs;
    select_part(jobs, names, cells);
    Strings kept;
    for (const JobSpec& job : jobs) {
      for (const Cell& cell : job.cells) kept.push_back(job.name + " " + cell_name(cell));
    }
    return kept;
  };
  EXPECT_THAT(part({}, {"t=b", "n=1", "n=3"}), ElementsAre("prepare t=b", "j t=b,n=1", "j t=b,n=3"));
  EXPECT_THAT(part({"j"}, {"t.tp=1", "n=2"}), ElementsAre("j t=a,n=2"));
  EXPECT_THAT(part({"j"}, {"t=b,n=2"}), ElementsAre("j t=b,n=2"));
  EXPECT_THAT(error_of([&] { part({"perpare"}, {}); }), HasSubstr("did you mean 'prepare'?"));
  EXPECT_THAT(error_of([&] { part({}, {"n=4"}); }), HasSubstr("'n' is never '4'"));
  EXPECT_THAT(error_of([&] { part({"j"}, {"t=a", "t.tp=2"}); }), HasSubstr("no cell has all of"));
}

TEST(SweepFile, AnchorsAndMergeKeysShareSettings) {
  const RunSpec spec = settings_in("jobs:\n- &a {name: a, run: x, retries: 2}\n- {<<: *a, name: b}\n");
  EXPECT_EQ(spec.job("b").retries, 2);
}

TEST(SweepFile, EachRefusalNamesItsLineAndCause) {
  const StringMap cases{{"a: &x [*x]", "s.yaml:1: an alias"},
                        {"repeat: 1\n---\nrepeat: 2", "s.yaml:3: a second YAML document"},
                        {"env:\n\tpython: 3", "tabs"},
                        {"hooks:\n  setup: ! false\n  teardown: !x y", "s.yaml:3: YAML reads '!x' as a tag"},
                        {"env:\n\u00a0 python: 3", "s.yaml:2: this line holds a no-break space"},
                        {"```yaml\nrepeat: 1", "code fence"},
                        {"vars: {PATH: /x:$PATH}", "not expanded"},
                        {"vars: {SWEEP_JOB: x}", "sets SWEEP_JOB itself"},
                        {"env: {pip_args: --pre -U}", "[--pre, -U]"},
                        {"order: random", "choose from interleaved, sequential"},
                        {"repeat: {min: 9, max: 2}", "swap them"},
                        {"compare: {min_effect: 0.05}", "such as 1%"},
                        {"score: {method: torchbench-v3}", "did you mean"},
                        {"executor: pbs", "slurm"},
                        {"slurm: {options: [--array=1-3]}", "sweepd decides"},
                        {"{executor: slurm, repeat: 2, order: sequential}", "remove 'order: sequential'"},
                        {"jobs: [{name: a}]", "'run' is missing"},
                        {"jobs: [{name: a/b, run: x}]", "holds a '/'"},
                        {"jobs: [{name: a, run: x}, {name: a, run: y}]", "duplicate job name"},
                        {"jobs: [{name: a, run: x, timeout: 0s}]", "more than zero"},
                        {"source: {repo: --upload-pack=x}", "cannot start with '-'"}};
  for (const auto& entry : cases)
    EXPECT_THAT(error_of([&] { settings_in(entry.first); }), HasSubstr(entry.second));
}

TEST(Matrix, AnIncludeExtendsWhatItDoesNotContradictOrElseStandsAlone) {
  EXPECT_THAT(
      cells_of("{gpu: [a, h], n: [1], include: [{tag: x}, {gpu: h, tag: y}, {gpu: t}, {gpu: t, n: 2}]}"),
      ElementsAre("gpu=a,n=1,tag=x", "gpu=h,n=1,tag=y", "gpu=t", "gpu=t,n=2"));
}

TEST(Matrix, AnExcludeMatchesPartlyAndComesFirst) {
  EXPECT_THAT(cells_of("{a: [1, 2], b: [x, y], exclude: [{a: 1}], include: [{a: 1, b: y}]}"),
              ElementsAre("a=2,b=x", "a=2,b=y", "a=1,b=y"));
  EXPECT_THAT(error_of([] { cells_of("{size: [1], exclude: [{sise: 1}]}"); }),
              HasSubstr("did you mean 'size'"));
  EXPECT_THAT(error_of([] { cells_of("{a: [1], exclude: [{a: 1}]}"); }), HasSubstr("no combination"));
}

TEST(Matrix, ShardsMayBeSpeltOut) {
  const Cell cell = settings_in("jobs: [{name: j, run: x, matrix: {include: [{shard: 2, num_shards: 5}]}}]")
                        .jobs[0]
                        .cells[0];
  EXPECT_EQ(std::pair(cell.shard, cell.shards), std::pair(2, 5));
}

TEST(Overrides, MappingsMergeAndAnythingElseIsReplaced) {
  YamlNode root = merge_yaml(parse_yaml("env: {python: 3.8, pip_args: [a]}\nrepeat: 9", "host"),
                             parse_yaml("env: {pip_args: [b]}", "own"));
  apply_setting(root, "repeat=");
  apply_setting(root, "hooks.setup=[ -e x ] # not YAML");
  const RunSpec spec = parse_sweep_settings(root);
  EXPECT_EQ(spec.recipe.env.python, "3.8");
  EXPECT_THAT(spec.recipe.env.pip_args, ElementsAre("b"));
  EXPECT_EQ(spec.repeat, 1);
  EXPECT_EQ(spec.hooks.setup, "[ -e x ] # not YAML");
}

TEST(HostFile, DefaultsAreCheckedButMayBePartial) {
  EXPECT_EQ(parse_host_file("sweep_root: s\ndefaults: {source: {build: make}}", "/etc/h.yaml").sweep_root,
            "/etc/s");
  EXPECT_THAT(error_of([] { parse_host_file("\ndefaults: {repeat: x}", "h"); }), HasSubstr("h:2"));
  EXPECT_THAT(error_of([] { parse_host_file("uploads: {a: {type: v3, bucket: b, needs: a}}", "h"); }),
              HasSubstr("needs itself"));
  EXPECT_THAT(error_of([] { parse_host_file("uploads: {a: {type: scribe, url: 'https://me:pw@x'}}", "h"); }),
              HasSubstr("holds a credential"));
}

}  // namespace sweepd
