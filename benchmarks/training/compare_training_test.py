"""Whole projects follow PyTorch's training, and the comparison notices one that does not."""

import os
import subprocess
import sys
from pathlib import Path

# Tied weights, dropout inside and outside a recurrent layer, a step by hand, and a model that is saved whole.
LANGUAGE_MODEL = """
import torch
from torch import nn

class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.drop = nn.Embedding(9, 6), nn.Dropout(0.2)
        self.rnn, self.head = nn.GRU(6, 6, 2, dropout=0.3), nn.Linear(6, 9)
        self.head.weight = self.embed.weight

    def forward(self, tokens):
        states, _ = self.rnn(self.drop(self.embed(tokens)))
        return self.head(states + 0.1 * torch.randn_like(states))

model = Model()
for step in range(20):
    tokens = torch.randint(9, (5, 3))
    model.zero_grad()
    nn.functional.cross_entropy(model(tokens[:-1]).flatten(0, 1), tokens[1:].flatten()).backward()
    nn.utils.clip_grad_norm_(model.parameters(), 0.5)
    for weight in model.parameters():
        weight.data.add_(weight.grad, alpha=-RATE)
    if step == 10:
        torch.save(model, "model.pt")
        model = torch.load("model.pt", weights_only=False)
"""


def compare(project):
    tools = {"convert": "CONVERT", "torch_python": "PYTORCH_PYTHON", "mindspore_python": "MINDSPORE_PYTHON"}
    flags = [f"--{flag}={os.environ[variable]}" for flag, variable in tools.items()]
    command = [sys.executable, Path(__file__).with_name("compare_training.py"), *flags, f"--project={project}"]
    return subprocess.run([*command, "train.py"], capture_output=True, text=True)


def language_model(folder, rate):
    (folder / "train.py").write_text(f"import sys\nRATE = {rate}\n{LANGUAGE_MODEL}")
    return folder


def test_the_example_follows_pytorch():
    result = compare(Path(os.environ["EXAMPLE"]).resolve().parent)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "24 on PyTorch, 24 on MindSpore" in result.stdout


def test_a_language_model_follows_pytorch(tmp_path):
    result = compare(language_model(tmp_path, "0.5"))
    assert result.returncode == 0, result.stdout + result.stderr


def test_another_rate_is_noticed(tmp_path):
    result = compare(language_model(tmp_path, "0.6 if 'mindspore' in sys.modules else 0.5"))
    assert result.returncode == 1
    assert "at pass 2)" in result.stdout, result.stderr
