"""`explain --before --after`, which needs no daemon."""

import contextlib
import gzip
import itertools
import json
import lzma
import os
import sqlite3

import pytest

from support import traces
from support.host import SHARED_DATA, unwrapped
from support.traces import (
    MODEL,
    follow_with,
    lengthen,
    model_trace,
    nsight_export,
    rename,
    repeated,
    stall,
)

SAMPLES = SHARED_DATA / "profiles"
needs_samples = pytest.mark.skipif(not SAMPLES.exists(), reason="the sample profiles are absent")


class Explainer:
    def __init__(self, host):
        self.host = host
        self.numbers = itertools.count()

    def save(self, content, suffix=""):
        if isinstance(content, os.PathLike):
            return content
        text = json.dumps(content) if isinstance(content, dict) else content
        path = self.host.root / f"profile{next(self.numbers)}{suffix}"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path.name

    def words(self, before, after):
        sides = [[self.save(one) for one in (side if isinstance(side, list) else [side])] for side in (before, after)]
        return ["explain", "--before", *sides[0], "--after", *sides[1]]

    def __call__(self, before, after):
        answer = self.host.json(*self.words(before, after))
        explained = sum(cause["after"] - cause["before"] for cause in answer["causes"])
        assert explained + answer["remainder"] == pytest.approx(answer["after"] - answer["before"], abs=1e-9)
        return answer

    def text(self, before, after):
        return unwrapped(self.host.ctl(*self.words(before, after)).stdout)

    def refusal(self, before, after):
        return self.host.ctl(*self.words(before, after), expect=2).stderr


@pytest.fixture
def explain(new_host):
    return Explainer(new_host())


def gist(answer):
    return [(cause["name"], cause["kind"], cause["why"]) for cause in answer["causes"]]


def test_it_opens_with_the_answer_and_pairs_kernels_by_their_outer_operator(explain):
    other = (["aten::scaled_dot_product_attention", "aten::_efficient_attention_forward"], "fmha_cutlassF(P)", 4000)
    before, after = model_trace(), model_trace([other if "flash" in row[1] else row for row in MODEL], steps=9)
    answer = explain(before, gzip.compress(json.dumps(after).encode()))
    assert (answer["kind"], answer["per"], answer["warnings"]) == ("gpu", "step", [])
    assert [answer["before"], answer["after"]] == pytest.approx([0.00397, 0.00647])
    (cause,) = answer["causes"]
    assert (cause["operator"], cause["why"]) == ("aten::scaled_dot_product_attention", "replaced")
    assert [cause["before"], cause["after"], cause["share"]] == pytest.approx([0.0015, 0.004, 1])
    assert explain.text(before, after).splitlines()[0] == (
        "100% of the 2.50 ms a step lost (3.97 ms to 6.47 ms) is aten::scaled_dot_product_attention, "
        "which now runs fmha_cutlassF in place of flash_fwd."
    )


COPY = {"cat": "gpu_memcpy", "name": "Memcpy DtoH (Device -> Pageable)", "dur": 3000}
FAULTS = {
    "slower": (lambda trace, kernel: lengthen(trace, kernel, 3), "kernel", "slower"),
    "more calls": (follow_with, "kernel", "more-calls"),
    "replaced": (lambda trace, kernel: rename(lengthen(trace, kernel, 3), {kernel: "rival"}), "kernel", "replaced"),
    "copy": (lambda trace, kernel: follow_with(trace, kernel, **COPY), "copy", "new"),
    "stall": (lambda trace, _: stall(trace, 30_000), "idle", "slower"),
    "collective": (lambda trace, _: lengthen(trace, "AllReduce", 8), "communication", "slower"),
}
REAL = {"control": "ampere_sgemm_128x128_tn", "test": "volta_sgemm_128x32_nt", "resnet50-2021": "volta_sgemm_64x64_nt"}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("source", ["own", *(pytest.param(name, marks=needs_samples) for name in REAL)])
def test_a_planted_fault_comes_first(explain, source, fault):
    if (source, fault) == ("resnet50-2021", "collective"):
        pytest.skip("it has one rank")
    path, (plant, kind, why) = SAMPLES / f"kineto/{source}.json.gz", FAULTS[fault]
    before, trace = (model_trace(), model_trace()) if source == "own" else (path, traces.load(path))
    kernel = REAL.get(source, "ampere_sgemm_128x64_nn")
    if fault == "copy":
        why = "more-calls" if traces.named(trace, COPY["name"]) else why
    top = explain(before, plant(trace, kernel))["causes"][0]
    assert (top["kind"], top["why"]) == (kind, why) and top["share"] > 0.6
    assert fault not in ("slower", "more calls") or top["name"] == kernel
    assert fault != "replaced" or (top["name"], top["replaces"]) == ("rival", kernel)
    assert fault != "stall" or top["operator"] == "my::load_batch"


@pytest.mark.parametrize(
    "source", ["own", *(pytest.param(name, marks=needs_samples) for name in [*REAL, "triton-2024"])]
)
def test_renumbered_kernels_and_more_steps_give_no_cause(explain, source):
    path = SAMPLES / f"kineto/{source}.json.gz"
    before, trace = (model_trace(), model_trace()) if source == "own" else (path, traces.load(path))
    answer = explain(before, repeated(rename(trace, {"cos_1": "cos_12", "cos_0": "cos_1", "sin_0": "sin_7"}), 2))
    assert answer["causes"] == [] and answer["summary"].startswith("Nothing has changed")


def test_with_several_profiles_a_cause_within_the_noise_is_not_named(explain):
    before = [model_trace(noise=0.15, seed=seed) for seed in range(4)]
    after = [model_trace(noise=0.15, seed=seed) for seed in range(4, 8)]
    assert explain(before[0], after[0])["causes"] != []
    answer = explain(before, after)
    assert answer["causes"] == [] and answer["summary"].startswith("Nothing")
    slower = [lengthen(trace, "MulFunctor", 5) for trace in after]
    assert gist(explain(before, slower)) == [("vectorized_elementwise_kernel<MulFunctor>", "kernel", "slower")]


def test_folded_stacks_match_without_lines_paths_and_process_ids_and_compare_time(explain):
    def stacks(pid, place, line, parse):
        root = f'process {pid}:"sh -c a;\nexit 3\nb";process {pid + 1}:"python x.py \'{place};\n\'"'
        root += f";thread (0x{pid});main ({place}/x.py:{line})"
        return (
            f"{root};parse ({place}/lib/python3.11/site-packages/pkg/a.py:{line}) {parse - 10}\n"
            f"{root};parse ({place}/lib/python3.11/site-packages/pkg/a.py:9);memcpy (libc.so.6) 10\r\n"
            f"{root};steady one ({place}/x.py:{line});0x7f{pid} (libfoo.so) 300\n"
        )

    answer = explain(stacks(11, "/a", 5, 100), stacks(22, "/b/c", 8, 400))
    assert (answer["kind"], answer["per"], answer["before"], answer["after"]) == ("cpu", "profile", 4, 7)
    assert gist(answer) == [("parse (pkg/a.py)", "function", "slower")] and "100 samples" in answer["notes"][0]
    assert answer["causes"][0]["operator"] == "main (x.py)"
    assert explain("a;b 900000000\n", "a;b 900000000\na;c 1\n")["after"] == pytest.approx(0.9)
    assert explain("a;b 100\na;c 100\n", "a;b 110\na;c 95\n")["causes"] == []


def test_a_nsight_export_links_kernels_within_each_process_and_stays_untouched(explain, folder):
    before = nsight_export(folder / "a?b%20#.sqlite", model_trace(), 2)
    after = nsight_export(folder / "after", lengthen(model_trace(steps=7), "sgemm", 2), 2)
    content, files = before.read_bytes(), set(folder.iterdir())
    answer = explain(before, after)
    (cause,) = answer["causes"]
    assert (answer["per"], cause["operator"], cause["after"]) == ("step", "aten::addmm", pytest.approx(0.0018))
    assert "hush" not in json.dumps(answer) and (before.read_bytes(), set(folder.iterdir())) == (content, files)


def test_bad_files_get_their_cause(explain, folder):
    trace = json.dumps(model_trace()).encode()
    export = nsight_export(folder / "export", model_trace()).read_bytes()
    with contextlib.closing(sqlite3.connect(folder / "endless")) as database:
        database.execute("""CREATE VIEW StringIds AS
            WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n) SELECT id, 'x' AS value FROM n""")
    with (folder / "huge").open("wb") as huge:
        huge.truncate(9 * 2**30)
    os.mkfifo(folder / "pipe")
    for content, message in [
        *[(trace[:length], "cut off") for length in (9, 60, len(trace) // 2, len(trace) - 2)],
        (gzip.compress(trace)[:-30], "cut off"),
        (export[:9000], "cut off or damaged"),
        ("a;b 3\na;c", "cut off"),
        ("a;b 3\nwhat\na;c 4\n", "line 2"),
        ("", "empty"),
        ("Dear reader,\n", "no PyTorch trace"),
        ('{"benchmarks": []}', "without `traceEvents`"),
        ('{"traceEvents": []}', "no operator or kernel"),
        ('[{"pid": "CPU functions"}]', "older"),
        (lzma.compress(export), "unpack it"),
        (folder / "endless", "not from `nsys export"),
        (folder / "huge", "limit of 8"),
        (folder / "pipe", "not a regular file"),
        (folder / "absent", "No such file"),
        ("a;b 3\n", "different kinds"),
        (export, "different kinds"),
    ]:
        assert message in explain.refusal(trace, content)
    assert "--after" in explain.host.ctl("explain", "--before", "x", expect=2).stderr


def figures(profile, scale):
    totals = {key: profile[key] for key in ("steps", "kernels", "unlaunched_kernels", "copies")}
    for name, total in profile["longest_kernels"].items():
        totals.update({part: total for part in NAMED if part in name})
    times = {**profile["busy"], "uncovered": profile["uncovered_communication"]}
    return {key: (one["calls"], round(one["time"] * scale)) for key, one in totals.items()} | {
        key: round(time * scale) for key, time in times.items()
    }


NAMED = ["AllReduce_RING_LL_Sum_float", "SendRecv", "volta_sgemm_128x32_nt", "flash_fwd_kernel", "nvjet_tst_192x192"]


@needs_samples
def test_the_kineto_samples_give_their_figures_and_warnings(explain):
    answer = explain(SAMPLES / "kineto/control.json.gz", SAMPLES / "kineto/test.json.gz")
    keys = ["steps", "kernels", "unlaunched_kernels", "copies", "uncovered", *NAMED[:2]]
    before, after = (figures(answer[side][0], 1e6) for side in ("before_profiles", "after_profiles"))
    assert [before[key] for key in [*keys, "3"]] == [
        *[(6, 464_945), (8568, 446_813), (0, 0), (228, 53_498), 86_554, (18, 32_880), (42, 130_655), 388_587]
    ]
    assert [after[key] for key in [*keys, "1"]] == [
        *[(6, 744_401), (9876, 801_858), (546, 56_071), (4856, 159_699), 65_466, (21, 92_082), (43, 159_259), 717_943]
    ]
    assert after["volta_sgemm_128x32_nt"] == (218, 27_836)
    cards, ranks = answer["warnings"]
    assert "A100" in cards and "V100" in cards and "ranks (8 before, 2 after)" in ranks
    for name, kernels in {
        "resnet50-2021": (1462, 98_570_000),
        "rocm-2025": (14, 110_881),
        "triton-2024": (1, 1760),
    }.items():
        same = explain(*[SAMPLES / f"kineto/{name}.json.gz"] * 2)
        assert (figures(same["after_profiles"][0], 1e9)["kernels"], same["causes"]) == (kernels, [])
        assert name != "rocm-2025" or (same["after"], "49.1 us" in same["notes"][0]) == (
            pytest.approx(0.009288291),
            True,
        )


@needs_samples
def test_the_nsight_samples_give_their_figures_and_less_work_is_not_called_faster(explain):
    answer = explain(
        *(lzma.decompress((SAMPLES / f"nsys/{side}.sqlite.xz").read_bytes()) for side in ("before", "after"))
    )
    keys = ["kernels", "copies", "0", "1", "flash_fwd_kernel", "SendRecv"]
    before, after = (figures(answer[side][0], 1e9) for side in ("before_profiles", "after_profiles"))
    assert [before[key] for key in keys] == [
        *[(4010, 535_200_650), (1020, 5_692_087), 273_817_787, 267_275_916, (68, 272_317_378), (66, 25_401_752)]
    ]
    assert [after[key] for key in keys] == [
        *[(3587, 488_835_406), (904, 5_086_674), 240_108_749, 254_000_754, (60, 240_755_667), (62, 33_742_101)]
    ]
    assert before["unlaunched_kernels"][0] == 4010 - 3986 and "different amounts of work" in answer["warnings"][0]
    assert [(cause["kind"], cause["device"]) for cause in answer["causes"]][1:] == [("communication", 1)]
    assert answer["causes"][0]["kind"] == "idle"
