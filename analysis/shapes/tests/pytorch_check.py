"""Compares the shape functions with PyTorch on seeded random calls.

Each call is made three ways. With constant sizes, the result must be PyTorch's. With symbols for some sizes, the
printed result must be PyTorch's wherever the printed conditions hold. With parts unknown, it must not contradict it.
"""

import argparse
import collections
import os
import re
import subprocess
import sys
import warnings

import layer_calls  # noqa: F401 (these two fill GENERATORS)
import tensor_calls  # noqa: F401
import torch
from random_calls import GENERATORS, Draw, T


def convert(argument, function):
    """Applies the function to each tensor."""
    if isinstance(argument, list | tuple):
        return type(argument)(convert(item, function) for item in argument)
    return function(argument) if isinstance(argument, T) else argument


def tensors_of(arguments):
    tensors = []
    convert(arguments, tensors.append)
    return tensors


class Text(str):
    __repr__ = str.__str__


def spell(name, arguments, tensor_text):
    return name + " " + ";".join(map(repr, convert(arguments, lambda tensor: Text(tensor_text(tensor)))))


def text_of(dtype, sizes):
    return f"{dtype}[{','.join(map(str, sizes))}]"


def run_pytorch(run, arguments):
    """The results as T, or the exception."""
    try:
        results = run(*convert(arguments, T.make))
    except (RuntimeError, IndexError, ValueError, AssertionError, ZeroDivisionError) as error:
        return error
    results = [results] if isinstance(results, torch.Tensor) else results
    return [T(str(result.dtype).removeprefix("torch."), tuple(result.shape)) for result in results]


def agrees(claim, truth, symbols):
    dtype, sizes = re.fullmatch(r"(.*?)\[(.*)\]", claim).groups()
    if dtype not in ("?", truth.dtype):
        return False
    if sizes == "...":
        return True
    values = eval(f"[{sizes.replace('?', 'None')}]", dict(symbols))
    return len(values) == len(truth.shape) and all(a in (None, b) for a, b in zip(values, truth.shape, strict=True))


def judge(answer, truth, symbols):
    result, *conditions = answer.split("\t")
    if not all(eval(condition, dict(symbols)) for condition in conditions):
        return "caught" if isinstance(truth, Exception) else "assumed"
    if isinstance(truth, Exception):
        return "caught" if result.startswith("error") else "missed"
    if result.startswith("error"):
        return "false error"
    claims = result.split(";") if result else []
    if result != "?" and (len(claims) != len(truth) or not all(map(agrees, claims, truth, [symbols] * len(truth)))):
        return "wrong"
    return "partial" if "?" in result or "..." in result else "exact"


def variants(r, name, arguments):
    """The three ways to write a call, each with the values of its symbols."""
    symbols = {}

    def symbol(size):
        if size == 0 or r.flag():
            return size
        symbols[name := f"{r.choice('AAAB')}{size}"] = size
        return name

    def blur(tensor):
        sizes = ["..."] if r.random() < 0.15 else ["?" if r.random() < 0.2 else size for size in tensor.shape]
        return text_of("?" if r.random() < 0.15 else tensor.dtype, sizes)

    yield "constant", spell(name, arguments, lambda tensor: text_of(tensor.dtype, tensor.shape)), {}
    yield "symbolic", spell(name, arguments, lambda tensor: text_of(tensor.dtype, map(symbol, tensor.shape))), symbols
    # PyTorch skips some checks on empty tensors. An unknown size is not excused on that ground.
    if all(0 not in tensor.shape for tensor in tensors_of(arguments)):
        yield "unknown", spell(name, arguments, blur), {}


def must_be_decided(way, arguments, answer):
    """Which kernels exist for which dtypes, and what they do with empty tensors, is not all modelled."""
    if way != "constant" or re.search(r"\b0\b", answer):
        return False
    return all(0 not in t.shape and t.dtype == "float32" for t in tensors_of(arguments))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=200, help="for each shape function")
    parser.add_argument("--seed", default="0")
    flags = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)

    cases = []
    for name, generate in GENERATORS.items():
        r = Draw(name + flags.seed)
        for _ in range(flags.calls):
            arguments, run = generate(r)
            truth = run_pytorch(run, arguments)
            cases += [(name, arguments, truth, *variant) for variant in variants(r, name, arguments)]
    lines = "".join(case[4] + "\n" for case in cases)
    answers = subprocess.run([os.environ["APPLY_SHAPES"]], input=lines, stdout=subprocess.PIPE, text=True, check=True)

    counts, failures = collections.Counter(), collections.defaultdict(list)
    for (name, arguments, truth, way, line, symbols), answer in zip(cases, answers.stdout.splitlines(), strict=True):
        verdict = judge(answer, truth, symbols)
        counts[way, verdict] += 1
        is_open = verdict == "missed" or (verdict == "partial" and name != "MaskedSelect")
        if verdict in ("false error", "wrong") or (is_open and must_be_decided(way, arguments, answer)):
            failures[name, way, verdict].append(f"{line}\n    ours: {answer}\n    PyTorch: {str(truth)[:200]}")
    for key, examples in failures.items():
        print(*key, f"({len(examples)} times):\n ", min(examples, key=len))
    print(*(f"{way} {verdict}: {count}" for (way, verdict), count in sorted(counts.items())), sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
