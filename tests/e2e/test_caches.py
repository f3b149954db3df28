"""What is drawn once, such as a compiler's tuning: `caches` and `warmup`."""

import pytest

from support.host import RESULT, job

# Appends a letter to its cache at each launch, and notes what it found there.
NOTING = """mkdir -p "$TRITON_CACHE_DIR"; printf x >> "$TRITON_CACHE_DIR/launches"
echo "$SWEEP_CONFIG $SWEEP_JOB $SWEEP_ROUND ${{SWEEP_WARMUP-0}} $(cat "$TRITON_CACHE_DIR/launches")" >> {}/seen
"""


def seen(host, config="a"):
    lines = (host.root / "seen").read_text().splitlines()
    return [line.split(" ", 1)[1] for line in lines if line.startswith(config)]


@pytest.mark.parametrize(
    ("settings", "last"),
    [
        ({"repeat": 4}, "xxxx"),
        ({"repeat": 4, "caches": "round"}, "x"),
        ({"repeat": {"min": 4, "max": 5}}, "x"),
        ({"repeat": {"min": 4, "max": 5}, "caches": "run"}, "xxxx"),
    ],
)
def test_caches_last_a_run_or_a_round_and_a_verdict_says_if_it_rests_on_one_tuning(host, settings, last):
    jobs = [job(NOTING.format(host.root) + RESULT), job(RESULT, name="plain")]
    host.run(host.sweep(configs="ab", jobs=jobs, **settings))
    assert seen(host)[-1] == f"bench 4 0 {last}"
    notes = {row["job"]: row["note"] for row in host.json("compare", 1)["comparisons"]}
    assert notes == {"bench": "holds for this one tuning" if last == "xxxx" else None, "plain": None}
    assert ("'caches: round'" in host.ctl("compare", 1).stdout) == (last == "xxxx")


def test_the_jobs_of_a_round_share_its_caches_which_go_when_it_ends(host):
    count = f'ls "$TRITON_CACHE_DIR/../.." >> {host.root}/folders'
    jobs = [job(NOTING.format(host.root)), job(NOTING.format(host.root) + count, name="next")]
    host.run(host.sweep(configs="a", jobs=jobs, repeat=2, caches="round"))
    assert seen(host) == ["bench 1 0 x", "next 1 0 xx", "bench 2 0 x", "next 2 0 xx"]
    assert len((host.root / "folders").read_text().split()) == 2


@pytest.mark.parametrize(
    ("caches", "second_round"),
    [("run", ["bench 2 0 xxxx"]), ("round", ["bench 2 1 x", "bench 2 1 xx", "bench 2 0 xxx"])],
)
def test_a_warm_up_follows_each_emptying_and_is_not_measured(host, caches, second_round):
    result = """w=${SWEEP_WARMUP-}; echo "{\\"benchmark\\": \\"x\\", \\"value\\": 1$w}" > "$SWEEP_OUTPUT/r$w.json" """
    jobs = [job(NOTING.format(host.root) + result, warmup=2)]
    host.run(host.sweep(configs="a", jobs=jobs, repeat=2, caches=caches))
    assert seen(host) == ["bench 1 1 x", "bench 1 1 xx", "bench 1 0 xxx", *second_round]
    assert [row["value"] for row in host.json("results", 1) if row["main"]] == [1, 1]


def test_a_warm_up_that_fails_or_hangs_is_named(host):
    jobs = [job("exit 4", warmup=1), job("sleep 100", name="slow", warmup=1, timeout="0.2s")]
    tasks = host.run(host.sweep(jobs=jobs), expect=1)["tasks"]
    assert [(task["state"], task["wall_time"]) for task in tasks] == [("failed", None), ("timed-out", None)]
    assert tasks[0]["reason"] == "warm-up: exit 4"


def test_a_job_that_only_compiles_goes_on_for_the_jobs_after_it(host):
    compiling = job('mkdir -p "$TRITON_CACHE_DIR"; touch "$TRITON_CACHE_DIR/kernel"', name="compile")
    value = '{\\"benchmark\\": \\"x\\", \\"value\\": $((SWEEP_ROUND == 2 ? 1000 : 1))}'
    using = job(f'test -e "$TRITON_CACHE_DIR/kernel"; echo "{value}" > "$SWEEP_OUTPUT/r.json"')
    settings = {"repeat": {"min": 4, "max": 12}, "compare": {"min_effect": "100%"}}
    run = host.run(host.sweep(configs="ab", jobs=[compiling, using], **settings))
    assert run["tasks"][-1]["round"] > 4


def test_a_cache_folder_of_the_sweeps_own_gets_a_warning(host):
    sweep = host.sweep(vars={"TRITON_CACHE_DIR": "/nowhere"}, caches="round")
    (warning,) = host.json("check", sweep)["warnings"]
    assert "sets TRITON_CACHE_DIR, which sweepd then does not empty" in warning
