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
from support.host import SHARED_DATA
from support.traces import (
    MODEL,
    follow_with,
    lengthen,
    model_trace,
    nsight_export,
    rename,
    repeated,
    stall,
    without_steps,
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
        return self.host.ctl(*self.words(before, after)).stdout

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


def test_changed_template_arguments_match_without_merging_other_kernels(explain):
    after = rename(lengthen(model_trace(), "CUDAFunctor_add", 4), {"<4, at::native::CUDAF": "<8, at::native::CUDAF"})
    (cause,) = explain(model_trace(), after)["causes"]
    assert (cause["name"], cause["why"]) == ("vectorized_elementwise_kernel<CUDAFunctor_add>", "slower")
    assert (cause["operator"], cause["before"]) == ("aten::add", pytest.approx(200e-6))


def test_a_kernel_named_only_triton_takes_its_operators_name(explain):
    def trace(time):
        return model_trace([(["triton_red_fused_sum_3"], "triton_", time), (["triton_poi_fused_4"], "triton_", 500)])

    assert gist(explain(trace(100), trace(900))) == [("triton_red_fused_sum", "kernel", "slower")]


def test_a_collective_that_other_work_covers_costs_nothing(explain):
    after = model_trace()
    for one in traces.named(after, "flash_fwd"):
        after["traceEvents"].append({**one, "name": "ncclDevKernel_AllGather(x)", "tid": 9})
    assert explain(model_trace(), after)["causes"] == []
    assert "other ranks" in explain.text(model_trace(), lengthen(model_trace(), "nccl", 3))


def test_warm_up_and_a_stub_are_dropped_and_that_is_said(explain):
    after = model_trace(steps=3)
    traces.make_room(after, [(traces.steps_of(after)[0]["ts"] + 1, 10**6)])
    after["traceEvents"].append(traces.event("user_annotation", "ProfilerStep#9", 2 * 10**15, 49))
    answer = explain(model_trace(), after)
    assert answer["causes"] == [] and answer["after"] == pytest.approx(answer["before"])
    assert "step 1 of 4" in answer["notes"][0] and "49.0 us and launches nothing" in answer["notes"][0]


def test_without_steps_more_work_and_more_calls_are_told_from_slower_calls(explain):
    before = without_steps(model_trace())
    answer = explain(before, lengthen(model_trace(steps=10), "sgemm", 2))
    assert answer["per"] == "profile" and "no steps" in answer["notes"][0]
    assert "different amounts of work" in answer["warnings"][0]
    assert gist(answer) == [("ampere_sgemm_128x64_nn", "kernel", "slower")]
    answer = explain(before, follow_with(model_trace(), "sgemm"))
    assert (answer["warnings"], gist(answer)) == ([], [("ampere_sgemm_128x64_nn", "kernel", "more-calls")])


def test_without_steps_a_few_more_calls_at_the_windows_edge_are_no_slower_kernel(explain):
    after = without_steps(model_trace(steps=31))
    edge = traces.named(after, "flash_fwd")[-2]["ts"]
    after["traceEvents"] = [one for one in after["traceEvents"] if one["ts"] < edge or "flash_fwd" in one["name"]]
    answer = explain(without_steps(model_trace(steps=20)), after)
    assert [cause for cause in gist(answer) if cause[1] != "idle"] == [] and "an estimate" in answer["summary"]


def test_without_steps_a_stall_before_the_first_kernel_counts(explain):
    answer = explain(without_steps(model_trace(steps=1)), without_steps(stall(model_trace(steps=1), 2000)))
    assert [(cause["kind"], cause["operator"]) for cause in answer["causes"]] == [("idle", "my::load_batch")]


def test_folded_stacks_that_cannot_be_compared_plainly_say_why(explain):
    def stacks(factor):
        return "".join(f"main;{name} {count * factor}\n" for name, count in (("a", 500), ("b", 300), ("c", 200)))

    answer = explain(stacks(1), stacks(2))
    assert answer["summary"].startswith("No one function") and "2.00 times as long" in answer["warnings"][0]
    assert "large enough to be nanoseconds" in explain.refusal(stacks(290), stacks(310))
    assert "no profile at all" in explain("epoch 1 loss 3\n", "epoch 1 loss 300\n")["notes"][-1]


def test_with_several_profiles_a_cause_within_the_noise_is_not_named(explain):
    before = [model_trace(noise=0.15, seed=seed) for seed in range(4)]
    after = [model_trace(noise=0.15, seed=seed) for seed in range(4, 8)]
    assert explain(before[0], after[0])["causes"] != []
    answer = explain(before, after)
    assert answer["causes"] == [] and answer["summary"].startswith("Nothing")
    slower = [lengthen(trace, "MulFunctor", 5) for trace in after]
    assert gist(explain(before, slower)) == [("vectorized_elementwise_kernel<MulFunctor>", "kernel", "slower")]


def test_a_loss_in_only_some_steps_is_not_called_no_change(explain):
    after = model_trace(steps=12)
    traces.make_room(after, [(step["ts"] + 1, 20_000) for step in traces.steps_of(after)[2::3]])
    answer = explain(model_trace(steps=12), after)
    assert answer["summary"].startswith("Only some steps") and "4 of 12 steps" in answer["warnings"][0]


def test_more_calls_of_small_kernels_are_not_taken_for_more_work(explain):
    small = [([f"op{n}"], f"small{n}", 20) for n in range(4)]
    answer = explain(*(without_steps(model_trace([(["mm"], "gemm", 5000), *small * times])) for times in (1, 3)))
    assert answer["warnings"] == [] and answer["after"] > answer["before"]


def test_kernels_of_one_launcher_in_different_operators_are_not_merged(explain):
    after = rename(lengthen(model_trace(), "MulFunctor", 9), {"MulFunctor": "GeluFunctor", "aten::mul": "aten::gelu"})
    assert [why for _, _, why in gist(explain(model_trace(), after))] == ["new", "gone"]


def test_gaps_on_the_gpu_count_where_the_host_runs_ahead(explain):
    def trace(gap):
        events = []
        for n in range(15):
            events.append(traces.event("cuda_runtime", "cudaLaunchKernel", 50 * n + 1, 9, correlation=n + 1))
            events.append(traces.event("kernel", "k", 99 + (500 + gap) * n, 500, device=0, correlation=n + 1))
        events += [traces.event("user_annotation", f"ProfilerStep#{n}", 150 * n, 150) for n in range(5)]
        return {"traceEvents": events}

    answer = explain(trace(0), trace(300))
    assert (answer["after"], gist(answer)) == (pytest.approx(0.0024), [("GPU idle", "idle", "slower")])


def test_a_file_that_another_tool_has_rewritten_reads_the_same(explain):
    rewritten = json.loads(json.dumps(model_trace()), parse_int=float)
    assert explain(model_trace(), rewritten)["causes"] == []
    assert explain("a;b 100\na;c 200\n", "a;b 100\ra;c 200\r")["after"] == 3


def test_different_cards_are_called_that(explain):
    (warning,) = explain(model_trace(), model_trace(card="NVIDIA L4"))["warnings"]
    assert "different cards (NVIDIA H100 before, NVIDIA L4 after)" in warning


def test_host_operators_rank_by_self_time(explain):
    def trace(inner):
        events = []
        for start in range(0, 50_000, 10_000):
            events.append(traces.event("user_annotation", f"ProfilerStep#{start}", start, inner + 500))
            events.append(traces.event("cpu_op", "aten::linear", start + 100, inner + 200))
            events.append(traces.event("cpu_op", "aten::addmm", start + 200, inner))
        return {"traceEvents": events}

    answer = explain(trace(1000), trace(3000))
    assert (answer["kind"], gist(answer)) == ("cpu", [("aten::addmm", "function", "slower")])
    assert [(one["name"], one["depth"], round(one["after"] * 1e6)) for one in answer["flame"]] == [
        ("all", 0, 3500),
        ("aten::linear", 1, 3200),
        ("aten::addmm", 2, 3000),
    ]


@pytest.mark.parametrize(
    "flaw",
    [
        b'"name": "f("a", "b")"',
        b'"name": "{"a": "b", "c": "d"}"',
        b'"name": "C:\\dir\\"',
        b'"name": "tab\t, \xff\x01"',
        b'"name": "x", "args": {"Process Group Description": , "Input": N/A, "Call stack": "say "hi"; go"}',
        rb'"name": "x", "args": {"hint": "{\"a\": {\"b\": \"c\"}, \"d\": [\"e\"]}", "list": ["\"]", ""]}',
    ],
)
def test_a_trace_that_is_not_valid_json_loses_no_event(explain, flaw):
    after = lengthen(model_trace(), "sgemm", 2)
    text = json.dumps(after, indent=1).encode().replace(b'"name": "aten::mul"', flaw)
    answer = explain(model_trace(), b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    assert (answer["notes"], gist(answer)) == ([], [("ampere_sgemm_128x64_nn", "kernel", "slower")])
    assert answer["after_profiles"][0]["kernels"]["calls"] == 35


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
