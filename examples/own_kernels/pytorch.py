"""Checks rows that own_kernels wrote against PyTorch, and times PyTorch on the whole shape."""

import sys

import numpy
import torch

name, path = sys.argv[1:]
function = {"softmax": lambda x: x.softmax(1), "layer_norm": lambda x: torch.nn.functional.layer_norm(x, [4096])}[name]
rows, results = torch.from_numpy(numpy.fromfile(path, numpy.float32)).cuda().view(2, -1, 4096)
torch.testing.assert_close(results, function(rows), rtol=1e-5, atol=1e-6 if name == "layer_norm" else 0)

table = rows.repeat(2**16 // len(rows), 1)
start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
for calls in (3, 50):
    start.record()
    for _ in range(calls):
        function(table)
    end.record()
    end.synchronize()
print(f"{name}: PyTorch agrees, and takes {start.elapsed_time(end) * 1000 / calls:.0f} µs")
