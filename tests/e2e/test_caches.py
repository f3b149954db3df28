"""What is drawn once, such as a compiler's tuning: `caches`, `keep` and `warmup`."""

import pytest

from support.host import RESULT, job, write_files
from support.packages import Repository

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
        ({"repeat": 4}, "x"),
        ({"repeat": 4, "caches": "run"}, "xxxx"),
        ({"repeat": {"min": 4, "max": 5}}, "x"),
        ({"repeat": {"min": 4, "max": 5}, "caches": "run"}, "xxxx"),
    ],
)
def test_caches_last_a_run_or_a_round_and_a_verdict_says_if_it_rests_on_one_tuning(host, settings, last):
    result = RESULT.replace("1}", "1.001}")
    jobs = [job(NOTING.format(host.root) + result), job(result, name="plain")]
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
    value = '{\\"benchmark\\": \\"x\\", \\"value\\": $((SWEEP_ROUND == 2 ? 1000 : 1)).001}'
    using = job(f'test -e "$TRITON_CACHE_DIR/kernel"; echo "{value}" > "$SWEEP_OUTPUT/r.json"')
    settings = {"repeat": {"min": 4, "max": 12}, "compare": {"min_effect": "100%"}}
    run = host.run(host.sweep(configs="ab", jobs=[compiling, using], **settings))
    assert run["tasks"][-1]["round"] > 4


def test_a_cache_folder_of_the_sweeps_own_gets_a_warning(host):
    sweep = host.sweep(vars={"TRITON_CACHE_DIR": "/nowhere"}, caches="round")
    (warning,) = host.json("check", sweep)["warnings"]
    assert "sets TRITON_CACHE_DIR, which sweepd then does not empty" in warning


# Notes which of the places still have what an earlier round left there, and leaves something in each.
LEAVING = """for place in {places}; do
  [ ! -e "$place" ] || echo "$SWEEP_CONFIG $SWEEP_ROUND ${{place##*/}}" >> {root}/found
  mkdir -p "$(dirname "$place")"; touch "$place"
done
"""


def found_again(host, round_number=3):
    lines = (host.root / "found").read_text().splitlines()
    return sorted(line.split()[2] for line in lines if line.startswith(f"b {round_number} "))


@pytest.fixture
def source(folder):
    made = Repository(folder / "source")
    made.commit({"src/kernel.py": ""})
    return {"repo": str(made.path)}


@pytest.mark.parametrize("caches", [None, "run"])
def test_what_a_measured_job_leaves_is_drawn_again_and_the_rest_stays(host, source, caches):
    write_files(host.root / ".cache", {"tuner/users-own": ""})
    cache = "${XDG_CACHE_HOME:-$HOME/.cache}"
    drawn = ["src/pick", "data/beside-inputs", f"{cache}/tuner/in-cache"]
    lasting = ["target/built", "models/named", f"{cache}/mine/named-in-cache", "${HF_HOME:-$HOME/hf}/downloaded"]
    needed = ["data/inputs", f"{cache}/inputs/prepared", f"{cache}/tool/of-build", f"{cache}/hooked/of-setup"]
    prepare = f'[ $SWEEP_ROUND != 1 ] || {{ mkdir -p data "{cache}/inputs"; touch {" ".join(needed[:2])}; }}'
    bench = f"ls {' '.join(needed)}\n" + LEAVING.format(places=" ".join(drawn + lasting), root=host.root) + RESULT
    sweep = host.sweep(
        configs="ab",
        source={**source, "build": f"mkdir -p {cache}/tool; touch {needed[2]}"},
        hooks={"setup": f"mkdir -p {cache}/hooked; touch {needed[3]}"},
        jobs=[job(prepare, "prepare"), job(bench, keep=["models/", "~/.cache/mine"])],
        repeat=3,
        **({"caches": caches} if caches else {}),
    )
    for _ in range(2):  # The second run has the build from the cache.
        (host.root / "found").write_text("")
        host.run(sweep)
        kept = lasting + drawn if caches else lasting
        assert found_again(host) == sorted(place.rpartition("/")[2] for place in kept)
    assert [file.name for file in (host.root / ".cache/tuner").iterdir()] == ["users-own"] or caches


def test_one_config_and_the_sweeps_own_folder_keep_their_files(host, source):
    leaving = LEAVING.format(places="pick ${XDG_CACHE_HOME:-$HOME/.cache}/cached", root=host.root) + RESULT
    host.run(host.sweep(leaving, "b", source=source, repeat=3))
    assert found_again(host) == ["cached", "pick"]
    host.run(host.sweep(leaving, "ab", repeat=4))
    assert found_again(host, 4) == ["pick"]


def test_what_a_service_leaves_goes_before_its_next_start(host, source):
    leaving = LEAVING.format(places="pick $XDG_CACHE_HOME/cached target/built", root=host.root)
    up = host.root / "up.$SWEEP_CONFIG.$SWEEP_ROUND"
    service = {"run": f"{leaving}touch {up}; exec sleep 100", "ready": f"test -e {up}"}
    jobs = [job(f"ls pick $XDG_CACHE_HOME/cached; {RESULT}", service=service, matrix={"n": [1, 2]})]
    host.run(host.sweep(configs="ab", source=source, jobs=jobs, repeat=3))
    assert found_again(host) == ["built"]
