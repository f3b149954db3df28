import codecs
import json

import pytest

from support.host import job, write_files

JOBS = "jobs: [{name: a, run: 'true'}]\n"
BOMB = "vars:\n  a0: &a0 [x, x]\n" + "".join(f"  a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(25))
HUGE_MATRIX = "jobs: [{name: a, run: x, matrix: {" + ", ".join(f"k{n}: [1, 2, 3, 4, 5, 6]" for n in range(20)) + "}}]"


@pytest.mark.parametrize(
    "text, parts",
    [
        (JOBS + "keep_goin: true", ["sweep.yaml:2", "did you mean 'keep_going'"]),
        (JOBS + "repeat: many", ["sweep.yaml:2", "whole number", "'many'"]),
        (JOBS + "repeat: 1\nrepeat: 2", ["sweep.yaml:3", "duplicate key 'repeat'", "line 2"]),
        (JOBS + "timeout: 30", ["sweep.yaml:2", "unit", "30m"]),
        (JOBS + "machine: {cpus: 9-3}", ["sweep.yaml:2", "24-47"]),
        (JOBS + "machine: {cpus: 0-99999999999}", ["sweep.yaml:2", "below 8192"]),
        (JOBS + "machine: {governor: ../x}", ["sweep.yaml:2", "performance"]),
        (JOBS + "machine: {gpus: [a100]}", ["sweep.yaml:2", "nvidia-smi -L"]),
        (JOBS + "machine: {cpu_frequency: 2500000}", ["sweep.yaml:2", "MHz"]),
        (JOBS + "machine: {gpu_clocks: {graphics: 900}}", ["sweep.yaml:2", "gpus: [0]"]),
        (JOBS + "machine: {optional: [turbbo]}", ["sweep.yaml:2", "did you mean 'turbo'"]),
        (JOBS + "machine: {gpus: [0]}", ["sweep.yaml", "no GPU"]),
        (JOBS + "baseline: defualt", ["sweep.yaml:2", "did you mean 'default'"]),
        (JOBS + "env:\n  python: 2.10", ["sweep.yaml:3", "'2.10'", "backend: conda"]),
        (JOBS + "env:\n  installer: uv", ["sweep.yaml:3", "uv is not on PATH"]),
        (JOBS + "env: {backend: conda}", ["micromamba, mamba or conda"]),
        (JOBS + "source:\n  repo: nowhere", ["sweep.yaml:3", "cannot read the repository"]),
        (JOBS + "repeat: 100000\n" + "env: {backend: none}\nvars: [", ["not valid YAML"]),
        ("", ["no jobs", "defaults"]),
        (BOMB, ["aliases", "limit"]),
        ("vars: " + "[" * 5000, ["limit of 32 levels"]),
        (HUGE_MATRIX, ["limit of 100000"]),
        ("jobs: [{name: a, run: x, shards: 2}]\nrepeat: 100000", ["200000 tasks", "limit"]),
        ("#" * (2 << 20), ["limit of 1 MiB"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_bad_sweep_is_refused_with_place_cause_and_remedy(warm_host, text, parts):
    message = warm_host.refusal("run", warm_host.sweep(files={"sweep.yaml": text}))
    assert all(part in message for part in parts), message
    assert message.count("\n") == 1


@pytest.mark.parametrize(
    "files, part",
    [
        ({"configs/.keep": ""}, "holds no configs"),
        ({"configs/a.txt": "", "configs/a.yml": ""}, "both the config 'a'"),
        ({"configs/a.txt": "x\n-r gone.txt"}, "a.txt:2: cannot read"),
        ({"configs/a.txt": "-r a.txt"}, "includes itself"),
        ({"configs/a.yml": "dependancies: [x]"}, "a.yml:1: unknown key 'dependancies'; did you mean 'dependencies'"),
    ],
)
def test_bad_configs_are_refused(warm_host, files, part):
    assert part in warm_host.refusal("submit", warm_host.sweep(files=files, env={}))


@pytest.mark.parametrize(
    "arguments, part",
    [
        (["--set", "repaet=2"], "--set repaet: unknown key 'repaet'; did you mean 'repeat'"),
        (["--set", "repeat"], "needs a name and a value"),
        (["--var", "A B=1"], "cannot name a variable"),
        (["--only", "bse"], "did you mean 'base'"),
        (["--label", "../x"], "holds a '/'"),
        (["--upload"], "--upload"),
    ],
)
def test_bad_options_are_refused(warm_host, arguments, part):
    assert part in warm_host.refusal("submit", warm_host.sweep(configs=["base"]), *arguments)


def test_a_good_sweep_runs_after_a_bad_one(host):
    assert "is not a sweep folder" in host.refusal("submit", "missing")
    assert host.run(host.sweep())["id"] == 1


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.encode("cp1252"),
    ],
)
def test_files_as_people_save_them_read_like_clean_ones(warm_host, save):
    files = {
        "sweep.yaml": "jobs:\n  - name: é\n    run: |\n      a\n      b\n",
        "configs/a.txt": "# é\nx==1 \\\n  --hash=h\n-r ../more.txt\n",
        "more.txt": "y\n",
    }
    sweep = warm_host.sweep(files=files)
    clean = warm_host.json("check", sweep)
    sweep.write({name: save(text) for name, text in files.items()})
    assert warm_host.json("check", sweep) == clean
    assert clean["configs"][0]["requirements"] == ["x==1   --hash=h", "y"]


def test_no_name_steers_the_terminal(host):
    name = "a\x1b[2Jb\u202ec\u009bd"
    write_files(host.root, {"r.json": json.dumps({"benchmark": name, "value": 1})})
    host.ctl("import", "r.json")
    for flags in ([], ["--json"]):
        assert not {*"\x1b\u202e\u009b"} & {*host.ctl("results", 1, *flags).stdout}
    assert len(host.json("results", 1)) == 1


def test_a_record_of_too_many_values_is_refused_and_a_stray_dump_is_passed_over(host):
    zeros = "[" + "0," * 2_100_000 + "0]"
    write_files(
        host.root,
        {"dump.json": f'{{"weights": {zeros}}}', "r.json": f'{{"benchmark": "x", "value": 1, "weights": {zeros}}}'},
    )
    sweep = host.sweep(jobs=[job(f'cp {host.root}/{name}.json "$SWEEP_OUTPUT"', name) for name in ("dump", "r")])
    dump, record = host.run(sweep, expect=1)["tasks"]
    assert dump["state"] == "succeeded" and "past the limit of 2000000" in record["reason"]


@pytest.mark.parametrize("option", ["--cluster=other", "--clusters=other"])
def test_an_sbatch_option_for_another_cluster_is_refused(host, option):
    assert "--cluster" in host.refusal("check", host.sweep(executor="slurm", slurm={"options": [option]}))
