#!/usr/bin/env python3
"""Checks converted timm and nanoGPT against PyTorch, with published weights.

Run it with a Python that has PyTorch, torchvision and huggingface_hub. It downloads timm/resnet18.a1_in1k and
openai-community/gpt2. The MindSpore interpreter needs huggingface_hub too, for timm's own `pretrained=True`.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download

RESNET = "resnet18.a1_in1k"
NEW_TOKENS = 20
# Each word, with the space before it, is one of GPT-2's tokens.
PROMPT = "The best way to learn a new language is"

# These two are PyTorch scripts. Each is converted along with the project that it uses.
CLASSIFY = f"""
import json
import numpy as np
import timm
import torch

model = timm.create_model("{RESNET}", pretrained=True).eval()
images = torch.from_numpy(np.random.RandomState(0).randn(4, 3, 224, 224).astype(np.float32))
with torch.no_grad():
    print(json.dumps(model(images).tolist()))
"""
# GPT.from_pretrained needs transformers, so this reads the file. It holds the linear layers' weights transposed.
CONTINUE = f"""
import json
import sys
import torch
from model import GPT, GPTConfig
from safetensors.torch import load_file

published = load_file(sys.argv[1])
model = GPT(GPTConfig(vocab_size=50257)).eval()
state = {{}}
for key in model.state_dict():
    weight = published[key.replace("lm_head", "wte").replace("transformer.", "")]
    state[key] = weight.t() if ".c_" in key and key.endswith(".weight") else weight
model.load_state_dict(state)
prompt = torch.tensor([json.loads(sys.argv[2])])
with torch.no_grad():
    logits, _ = model(prompt)
tokens = model.generate(prompt, {NEW_TOKENS}, top_k=1)
print(json.dumps([logits.tolist(), tokens[0].tolist()]))
"""


def on_both(flags: argparse.Namespace, sources: list[str], script: str, *arguments: str) -> tuple[Any, Any]:
    """What a script prints last, in PyTorch and after conversion, with copies of `sources` beside it."""
    with tempfile.TemporaryDirectory() as folder:
        original, port = os.path.join(folder, "original"), os.path.join(folder, "port")
        os.mkdir(original)
        for source in sources:
            copy = shutil.copytree if os.path.isdir(source) else shutil.copy
            copy(source, os.path.join(original, os.path.basename(source)))
        with open(os.path.join(original, "check.py"), "w") as file:
            file.write(script)
        # Status 1 means that some lines were reported.
        converted = subprocess.run([flags.convert, f"--in_file={original}", f"--output={port}"], stdout=subprocess.PIPE)
        if converted.returncode != 1:
            converted.check_returncode()

        def printed(python: str, project: str) -> Any:
            return json.loads(subprocess.check_output([python, "check.py", *arguments], cwd=project).splitlines()[-1])

        return printed(sys.executable, original), printed(flags.mindspore_python, port)


def logits_agree(name: str, expected: Any, found: Any) -> bool:
    difference, scale = np.abs(np.subtract(expected, found)).max(), np.abs(expected).max()
    print(f"{name}: logits within {difference:.2g}, on values up to {scale:.3g}")
    return bool(difference <= 1e-4 * scale)


def check_timm(flags: argparse.Namespace) -> bool:
    return logits_agree(RESNET, *on_both(flags, [flags.timm, *filter(None, [flags.torchvision])], CLASSIFY))


def check_nanogpt(flags: argparse.Namespace) -> bool:
    weights, vocabulary = (hf_hub_download("openai-community/gpt2", n) for n in ("model.safetensors", "vocab.json"))
    with open(vocabulary, encoding="utf-8") as file:
        numbers = json.load(file)
    # The vocabulary spells a space as Ġ, and a line end as Ċ.
    words = {number: word.replace("Ġ", " ").replace("Ċ", "\n") for word, number in numbers.items()}
    prompt = [numbers[word] for word in PROMPT.replace(" ", " Ġ").split()]
    expected, found = on_both(flags, [os.path.join(flags.nanogpt, "model.py")], CONTINUE, weights, json.dumps(prompt))
    for name, (_, tokens) in (("PyTorch", expected), ("MindSpore", found)):
        print(f"gpt2, {name}: {''.join(words[token] for token in tokens)!r}")
    print(f"gpt2: the {NEW_TOKENS} greedy tokens {'are the same' if expected[1] == found[1] else 'differ'}")
    return logits_agree("gpt2", expected[0], found[0]) and expected[1] == found[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--convert", type=os.path.abspath, required=True, help="the convert binary")
    parser.add_argument("--mindspore_python", type=os.path.abspath, required=True, help="the path of an interpreter")
    parser.add_argument("--timm", type=os.path.abspath, help="the folder of the package timm")
    parser.add_argument("--torchvision", type=os.path.abspath, help="a torchvision to convert along with timm")
    parser.add_argument("--nanogpt", type=os.path.abspath, help="a checkout of karpathy/nanoGPT")
    flags = parser.parse_args()
    checks = [check for check, source in ((check_timm, flags.timm), (check_nanogpt, flags.nanogpt)) if source]
    if not checks:
        parser.error("give --timm, --nanogpt or both")
    sys.exit(0 if all([check(flags) for check in checks]) else 1)


if __name__ == "__main__":
    main()
