import json

import pytest

from support.history import JOB, History, stepping
from support.host import BLOCK, SHARED_DATA, job, unwrapped
from support.packages import Repository

GOLDEN = SHARED_DATA / "torchbench/golden/bisection/search-cases.json"
CASES = json.loads(GOLDEN.read_text()) if GOLDEN.exists() else []


def changes(result):
    return [(change["test"], change["verdict"]) for entry in result["result"] for change in entry["changes"]]


def test_a_step_is_found_and_written_as_torchbench_writes_it(host):
    history = History(host, stepping(1, 1, 1.2))
    history.folder.write({"gh-issue.md": "From the nightly.\n"})
    history.repository.git("checkout", "-q", "-b", "mine", history.commits[3])
    (history.repository.path / "times").write_text("not committed")
    result = history.bisect("--key", "k", "--label", "gh5", threshold=7, end_version="2.4")
    assert history.pairs(result) == [[7, 8]] and result == history.stored()
    assert list(result)[:7] == ["start", "end", "threshold", "timeout", "torchbench_branch", "result", "outcome"]
    (entry,) = result["result"]
    assert (entry["commit1_digest"], entry["commit2_digest"]) == ({"x": 1}, {"x": 1.2})
    assert entry["commit2_time"] == "2024-01-01 00:00:00 +0000" and entry["confidence"] > 0.97
    assert (result["outcome"], result["runs"]) == ("found", len(history.folder.lines()))
    assert len(history.folder.lines("builds")) == len(set(history.folder.lines("builds"))) == result["builds"]
    assert (history.folder / "result.json").readlink() == history.folder / "gh5/result.json"
    assert history.bisect("--key", "k") == result
    issue = (history.folder / "gh-issue.md").read_text()
    assert issue.startswith("From the nightly.") and issue.count("Result json: \n") == 1 and "+20.0%" in issue
    assert (history.repository.path / "times").read_text() == "not committed"
    assert history.repository.git("branch", "--show-current") == "mine"


@pytest.mark.parametrize("case", CASES or [pytest.param(None, marks=pytest.mark.skip("upstream's outputs are absent"))])
def test_every_pair_that_upstream_finds_is_found(host, case):
    tables = [dict(zip(case["means"], values, strict=True)) for values in zip(*case["means"].values(), strict=True)]
    for commit in case["commits_without_result"]:
        tables[commit] = {"before": "false"}
    history = History(host, tables)
    result = history.bisect(direction=case["direction"], threshold=case["threshold"])
    found = history.pairs(result)
    if result["outcome"] == "inconclusive":  # A drift, for which upstream names nothing.
        assert found.pop() == [0, len(tables) - 1] and not result["result"][0]["verified"]
    assert sorted(found) == ([[5, 6]] if case["upstream_crashes"] else sorted(case["pairs"]))


@pytest.mark.parametrize("better", ["lower", "higher"])
def test_both_regressions_come_largest_first_and_an_improvement_is_called_one(host, better):
    costs = [1, 1.12, 1.12 * 0.95, 1.12 * 0.95 * 1.06]
    history = History(host, stepping(*(cost if better == "lower" else 1 / cost for cost in costs)), better)
    result = history.bisect(threshold=4)
    assert history.pairs(result) == [[3, 4], [11, 12], [7, 8]]
    assert [verdict for _, verdict in changes(result)] == ["regressed", "regressed", "improved"]
    assert history.pairs(history.bisect(threshold=4, direction="increase")) == [[3, 4], [11, 12]]


def test_a_change_of_the_host_blames_no_commit(host):
    history = History(host, stepping({"before": 'echo "x $SPEED" > "$TMPDIR/times"; cd "$TMPDIR"'}, length=1), repeat=4)
    host.run(history.folder, "--var", "SPEED=1")
    history.add({"before": 'echo "x $SPEED" > "$TMPDIR/times"; cd "$TMPDIR"'})
    host.run(history.folder, "--var", "SPEED=1.04")
    host.ctl("compare", 1, 2, "--write-bisection", "found")
    result = host.json("bisect", "found", "--var", "SPEED=1.04", env={"GITHUB_ENV": str(host.root / "env")})
    assert (result["outcome"], result["result"], result["start"]) == ("no-change", [], history.commits[0])
    assert history.folder.lines().count(history.commits[0]) > 4 and not (host.root / "env").exists()


@pytest.mark.parametrize("fault", ["exit 3", "sleep 600"])
def test_a_benchmark_that_begins_to_fail_is_the_change(host, fault):
    history = History(host, stepping(1, 1, 1, {"before": fault}, length=8))
    result = history.bisect(timeout="1s" if "sleep" in fault else 5)
    assert history.pairs(result) == [[23, 24]] and changes(result) == [("x", "broken")] and result["builds"] <= 8
    assert result["result"][0]["commit2_digest"] == "timeout"


def test_a_slowdown_before_a_crash_is_found_too(host):
    history = History(host, stepping(1, 1.5, {"before": "false"}))
    assert sorted(history.pairs(history.bisect())) == [[3, 4], [7, 8]]


def test_a_test_that_was_added_or_removed_blames_nobody(host):
    history = History(host, stepping({"x": 1, "old": 1}, {"x": 1, "new": 1}))
    assert history.bisect()["outcome"] == "no-change"
    assert changes(history.bisect(tests=["old"])) == [("old", "broken")]


def test_a_job_without_results_is_followed_beside_one_with_them(host):
    history = History(
        host, stepping(1, {"x": 1, "build": "touch hangs"}, length=2), jobs=[job(JOB), job("[ ! -e hangs ]", "plain")]
    )
    result = history.bisect()
    assert history.pairs(result) == [[1, 2]] and {verdict for _, verdict in changes(result)} == {"broken"}


def test_commits_that_do_not_build_bound_the_range(host):
    history = History(host, stepping(1, 1, {"build": "false"}, 1.3, length=3))
    result = history.bisect()
    assert history.pairs(result) == [[5, 9]] and (result["outcome"], result["result"][0]["suspects"]) == ("found", 4)
    assert "cannot be built" in history.bisect(end=history.commits[7], expect=1)["reason"]


def test_a_culprit_is_followed_into_a_merged_branch(host):
    history = History(host, stepping(1, length=2))
    git = history.repository.git
    git("checkout", "-q", "-b", "topic")
    for table in stepping(1, 1.5, length=2):
        history.add(table)
    git("checkout", "-q", "main")
    history.repository.commit({"other": ""})
    git("merge", "-q", "--no-edit", "topic")
    merge = git("rev-parse", "HEAD")
    result = history.bisect(end="main")
    assert history.pairs(result) == [[3, 4]] and result["result"][0]["merged_by"] == merge


def test_a_merge_that_its_branch_does_not_explain_is_the_culprit(host):
    history = History(host, stepping(1, length=1))
    git = history.repository.git
    git("checkout", "-q", "-b", "topic")
    history.add({"x": 2})
    git("checkout", "-q", "main")
    git("merge", "-q", "--no-ff", "--no-commit", "topic")
    history.add({"x": 6})
    assert history.pairs(history.bisect()) == [[0, 2]]
    (entry,) = history.bisect(max_runs=12)["result"]
    assert (entry["verified"], entry["suspects"]) == (False, 2)


def test_the_job_learns_the_tests_and_companions_follow_the_date(host):
    vision = Repository(host.root / "vision")
    for year in (2020, 2022):
        vision.commit({"year": str(year)}, date=f"{year}-01-01T00:00:00Z")
    seen = 'echo $SWEEP_TEST_FILTER $SWEEP_TESTS $(cat $SWEEP_SOURCE_VISION/year) >> "$SWEEP_DIR/seen"'
    history = History(host, [], companions={"vision": {"repo": str(vision.path), "follow_date": True}})
    for year, other in ((2021, 1), (2023, 2)):
        files = {"times": f"test_eval[alexnet-cuda] 1\nother {other}\n", "before": seen, "build": ""}
        history.commits.append(history.repository.commit(files, date=f"{year}-01-01T00:00:00Z"))
    assert history.bisect(tests=["test_eval[alexnet-cuda]", "yolov3"])["outcome"] == "no-change"
    wanted = "((eval and alexnet and cuda) or (yolov3)) test_eval[alexnet-cuda] yolov3"
    assert set(history.folder.lines("seen")) == {f"{wanted} 2020", f"{wanted} 2022"}


def test_a_submodule_moves_with_its_commit(host):
    inner = Repository(host.root / "inner")
    inner.commit({"times": "x 1\n"})
    allow = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "protocol.file.allow", "GIT_CONFIG_VALUE_0": "always"}
    history = History(host, [], vars={"BETTER": "lower", **allow})
    history.repository.git("submodule", "add", "-q", str(inner.path), "inner")
    for number in range(4):
        if number == 2:
            inner.commit({"times": "x 2\n"})
            history.repository.git("submodule", "update", "-q", "--remote")
        history.add({"before": "cd inner"})
    assert history.pairs(history.bisect("--set", "source.submodules=true")) == [[1, 2]]


def test_a_budget_ends_with_the_range_that_is_left(host):
    history = History(host, stepping(1, 1, 1, 1.2, length=8))
    result = history.bisect(max_runs=12)
    ((first, last),) = history.pairs(result)
    assert (result["outcome"], result["runs"]) == ("inconclusive", 12) and 0 < first < 24 <= last
    assert "raise max_runs" in result["reason"] and not result["result"][0]["verified"]


def test_after_a_crash_nothing_is_measured_again(host):
    history = History(host, stepping(1, 1.2))
    undisturbed = history.bisect()
    (history.folder / "trace").unlink()
    pause = f'[ $(wc -l < "$SWEEP_DIR/trace") != 11 ] || {{ {BLOCK}; }}'
    client = host.spawn("bisect", history.folder, "--set", f"hooks.after_job={pause}")
    history.folder.await_block()
    assert "left: 7 commits in" in unwrapped(host.ctl("status").stdout)
    host.restart()
    history.folder.release()
    assert client.wait() == 0 and history.stored() == {**undisturbed, "id": 2}
    assert len(history.folder.lines()) == undisturbed["runs"]


def test_bad_ends_and_files_are_refused_at_once(host):
    history = History(host, stepping(1))
    for keys, cause in [
        ({"start": "1234567"}, "1234567"),
        ({"start": history.commits[2], "end": history.commits[1]}, "not an ancestor"),
        ({"end": history.commits[0]}, "the same commit"),
        ({"direction": "up"}, "increase"),
        ({"threshold": "much"}, "percentage"),
    ]:
        assert cause in host.refusal("bisect", history.configure(**keys))
    assert "config.yaml" in host.refusal("bisect", host.sweep())
    assert not history.folder.lines("builds")


def test_the_fewest_packages_that_reproduce_it_are_found_past_mixes_that_do_not_resolve(host, index, path_with):
    names = ["a", "b", "c", "d", "e"]
    for name in names:
        index.add(name, "1.0")
        index.add(name, "2.0", requires=["e==2.0"] if name == "a" else [])
    slow = "import b, d, json; print(json.dumps({'benchmark': 'x', 'value': 1 + (b.VALUE == d.VALUE == '2.0')}))"
    configs = {
        config: "".join(f"{name}=={version}\n" for name in names) for config, version in (("old", 1), ("new", 2))
    }
    jobs = [job(f'python -c "{slow}" > "$SWEEP_OUTPUT/r.json"')]
    sweep = host.sweep(configs=configs, jobs=jobs, env={"pip_args": ["--index-url", index.url]}, repeat=4)
    host.run(sweep, env=path_with("uv"))
    (entry,) = host.json("bisect", "--packages", 1, "old", "new", env=path_with("uv"))["result"]
    assert entry["packages"] == [{"name": name, "before": "1.0", "after": "2.0"} for name in "bd"]
    assert "b 1.0 to 2.0, d 1.0 to 2.0" in (sweep / "bisections/run2/report.md").read_text()
    assert "same packages" in host.refusal("bisect", "--packages", 1, "old", "old")


def test_a_culprit_is_verified_on_fresh_caches(host):
    tuning = """pick=$TRITON_CACHE_DIR/pick; mkdir -p "$TRITON_CACHE_DIR"
    echo "$SWEEP_COMMIT $pick" >> "$SWEEP_DIR/picks"
    [ -e "$pick" ] || echo "$SWEEP_ROUND" > "$pick" """
    history = History(host, [{**table, "before": tuning} for table in stepping(1, 1, 1.2, 1.2)])
    assert history.pairs(history.bisect()) == [[7, 8]]
    picks = history.folder.lines("picks")
    for commit in history.commits[7:9]:
        searched, *verified = (line for line in picks if line.startswith(commit))
        assert len(verified) >= 3 and len({searched, *verified}) == 1 + len(verified)
