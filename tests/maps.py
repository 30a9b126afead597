"""PyTorch's results for tests/maps.rs. The file holds rows of f32, whose last two are a weight and a bias."""

import sys

import numpy
import torch
from torch.nn import functional

path, length = sys.argv[1], int(sys.argv[2])
table = torch.from_numpy(numpy.fromfile(path, numpy.float32)).view(-1, length)
rows, weight, bias = table[:-2], table[-2], table[-1]
results = [
    rows.softmax(1),
    rows.log_softmax(1),
    functional.layer_norm(rows, [length], weight, bias, 1e-5),
    functional.rms_norm(rows, [length], weight, 1e-5),
    (rows / (rows.abs().amax(1, keepdim=True) / 127)).round().nan_to_num(0),
]
torch.stack(results).double().numpy().tofile(path)
