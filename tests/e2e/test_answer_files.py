"""Answers as NumPy, safetensors and PyTorch really write them."""

import io
import pickle

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save as safetensors

from support.answers import MATRIX, answers_of, kept_files, leaving, saved, verdicts_of, without_row
from support.archives import zipped
from support.host import REPOSITORY, job

TORCH = REPOSITORY / "build/tools/torch/bin/python"
KERNELS = """
import os, numpy, torch
from torch.nn.functional import scaled_dot_product_attention as fused
is_new = os.environ["SWEEP_CONFIG"] == "b"
def save(name, tensor):
    numpy.save(f"{os.environ['SWEEP_ANSWERS']}/{name}.npy", tensor.float().numpy())
def plain(q, k, v):
    scores = (q @ k.mT / 8).masked_fill(torch.ones(256, 256).triu(1).bool(), -torch.inf)
    return scores.softmax(-1) @ v
torch.manual_seed(0)
a, b, qkv = torch.randn(64, 16384), torch.randn(16384, 64), torch.randn(3, 2, 4, 256, 64)
torch.set_num_threads(4 if is_new else 1)
save("threads", torch.cat([(a @ b).flatten(), a.sum().view(1)]))
torch.set_num_threads(1)
save("fused", fused(*qkv, is_causal=True) if is_new else plain(*qkv))
save("fused-bf16", fused(*qkv.bfloat16(), is_causal=True) if is_new else plain(*qkv.bfloat16()))
save("in-bf16", a.bfloat16() @ b.bfloat16() if is_new else a @ b)
save("lost-mask", fused(*qkv, is_causal=not is_new))
out = torch.zeros(64, 64)
out[:64 - is_new] = a[:64 - is_new] @ b
save("unwritten-row", out)
"""


def pairs(table):
    return {f"{config}/{name}": both[side] for name, both in table.items() for side, config in enumerate("ab")}


def with_version(array, version):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def test_how_a_file_lays_out_its_values_is_no_difference(host):
    cube = np.random.default_rng(1).standard_normal((3, 1100, 2, 1030), dtype=np.float32)
    words = np.array([["ä", "bc"], ["d", ""]])
    table = {
        "order.npy": (saved(cube), saved(np.asfortranarray(cube))),
        "endian.npy": (saved(MATRIX + 1j), saved((MATRIX + 1j).astype(">c8", order="F"))),
        "version.npy": (with_version(MATRIX, (2, 0)), with_version(MATRIX, (3, 0))),
        "words.npy": (saved(words), saved(words.astype(">U2", order="F"))),
        "scalar.npy": (saved(np.float64(2)), saved(np.array(2, ">f8"))),
        "empty.npy": (saved(np.zeros((0, 3))), saved(np.zeros((0, 3), order="F"))),
        "z.npz": (
            saved(MATRIX, save=np.savez, **{"../é": words}),
            saved(MATRIX, save=np.savez_compressed, **{"../é": words}),
        ),
        "t.safetensors": (safetensors({"y": MATRIX}), safetensors({"y": MATRIX}, {"made": "later"})),
        "notes.txt": ("é 1\n".encode(), "é 1\r\n".encode("utf-16")),
    }
    run = host.run(leaving(host, pairs(table)))
    names = {*table, "z.npz:arr_0", "z.npz:../é", "t.safetensors:y"} - {"z.npz", "t.safetensors"}
    assert verdicts_of(host) == dict.fromkeys(names, "identical")
    assert run["gate"]["summary"].endswith("The answers are identical.") and kept_files(host) == []


def test_each_type_is_read_and_the_pair_that_is_kept_opens_in_numpy(host):
    kinds = [np.float16, ml_dtypes.bfloat16, np.float64, ml_dtypes.float8_e4m3fn, np.int8, np.complex64]
    wrong = without_row(MATRIX, 7)
    sides = [{np.dtype(kind).name: (20 * matrix).astype(kind) for kind in kinds} for matrix in (MATRIX, wrong)]
    table = {"all.safetensors": [safetensors(side) for side in sides]}
    for kind in [ml_dtypes.bfloat16, np.longdouble, ml_dtypes.float8_e5m2]:
        table[np.dtype(kind).name + ".npy"] = (saved(MATRIX.astype(kind)), saved(wrong.astype(kind)))
    table["two.npy"] = (saved(MATRIX) + saved(MATRIX), saved(MATRIX) + saved(wrong))
    host.run(leaving(host, pairs(table)))
    answers = answers_of(host)
    assert answers.pop("two.npy")["verdict"] == "identical" and len(answers) == 10
    assert {answer["note"].split(";")[0] for answer in answers.values()} == {"row 7 is all zeros"}
    assert "V2 is taken for bf16" in answers["bfloat16.npy"]["note"]
    for file, side in zip(answers["all.safetensors:float16"]["files"], sides, strict=True):
        assert np.array_equal(np.load(file), side["float16"])


class Bomb:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_broken_or_foreign_file_gets_a_message_and_no_pass(host):
    whole, tensors = saved(MATRIX), safetensors({"y": MATRIX})
    broken = {
        "cut.npy": (whole[:1000], "it is cut off: its shape (64, 256) needs 65536 bytes, and it has 872"),
        "header.npy": (whole[:20], "it is cut off within its header"),
        "huge.npy": (
            whole.replace(b"(64, 256), }" + b" " * 20, b"(4294967296, 4294967296, 64), } "),
            "larger than any file",
        ),
        "text.npy": (b"1, 2, 3, 4", "it is not an npy file"),
        "cut.npz": (saved(MATRIX, save=np.savez)[:-30], "it is not a sound zip archive"),
        "cut.safetensors": (tensors[:-1], "it is cut off: its tensors need 65536 bytes"),
        "cut.json": (b'{"a": [1, ', "cut off"),
        "long.txt": (b"1\n" * 9_000_000, "it passes the limit of 16"),
    }
    opaque = {
        "dict.npy": [saved({"x": Bomb(host.root / "loaded"), "side": side}) for side in "ab"],
        "y.pkl": [pickle.dumps([Bomb(host.root / "loaded"), side]) for side in "ab"],
        "y.pt": [zipped({"y/data.pkl": side}) for side in "ab"],
        "y.bin": [MATRIX.tobytes(), (MATRIX * 2).tobytes()],
    }
    sweep = leaving(host, pairs({**{name: [both[0]] * 2 for name, both in broken.items()}, **opaque}), repeat=1)
    run = host.run(sweep)
    answers = answers_of(host)
    assert {answer["verdict"] for answer in answers.values()} == {"unknown"} and run["gate"]["state"] == "undecided"
    assert [name for name, (_, said) in broken.items() if said not in answers[name]["note"]] == []
    assert [name for name in opaque if "pickle" not in answers[name]["note"]] == ["y.bin"]
    assert {row["benchmark"] for row in run["gate"]["unjudged"]} >= set(answers)
    assert "cannot read the answer cut.json" in run["warnings"][0] and not (host.root / "loaded").exists()


def test_size_has_a_limit_and_what_is_no_file_is_not_read(host):
    script = 'cd "$SWEEP_ANSWERS"; truncate -s 17G big.npy; mkfifo pipe; ln -s "$SWEEP_DIR/$SWEEP_CONFIG.npy" link.npy'
    files = {"a.npy": saved(MATRIX), "b.npy": saved(without_row(MATRIX))}
    sweep = host.sweep(script, "ab", files, repeat=4)
    host.run(sweep)
    answers = answers_of(host)
    assert "limit of 16" in answers["big.npy"]["note"] and "regular file" in answers["pipe"]["note"]
    assert answers["link.npy"]["note"] == "row 63 is all zeros" and (sweep / "a.npy").stat().st_nlink == 1


@pytest.mark.skipif(not TORCH.exists(), reason="scripts/test installs PyTorch")
def test_fair_rewrites_in_pytorch_are_close_and_faulty_ones_are_different(host):
    host.run(host.sweep(configs="ab", files={"k.py": KERNELS}, jobs=[job(f"{TORCH} k.py")], repeat=4))
    answers = answers_of(host)
    assert {name: answer["verdict"] for name, answer in answers.items()} == {
        **dict.fromkeys(["threads.npy", "fused.npy", "fused-bf16.npy"], "close"),
        **dict.fromkeys(["in-bf16.npy", "lost-mask.npy", "unwritten-row.npy"], "different"),
    }
    assert "everywhere, by about bf16's rounding" in answers["in-bf16.npy"]["note"]
    assert answers["unwritten-row.npy"]["note"] == "row 63 is all zeros"
