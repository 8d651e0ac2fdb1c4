"""Usage: run_on_meta.py FILE EXPRESSION SIZE...

Builds a model on PyTorch's meta device, calls it, and prints its output as shape_check does.
"""

import runpy
import sys

import torch

with torch.device("meta"):
    model = eval(sys.argv[2], runpy.run_path(sys.argv[1])).eval()
    output = model(torch.empty(list(map(int, sys.argv[3:]))))
print(f"{str(output.dtype).removeprefix('torch.')}[{','.join(map(str, output.shape))}]")
