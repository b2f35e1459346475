"""The same with a PyTorch extension. The first argument is the library that gpu_torch_extension.cu was built as."""

import sys

import torch

torch.ops.load_library(sys.argv[1])
table = torch.rand(5000, 16, device="cuda")
weights = torch.rand(16, 16, device="cuda")
total = torch.zeros(1000, 16, device="cuda")
for step in range(1500):
    ids = torch.randint(5000, (1000,), device="cuda")
    if step == 1200:
        ids[321] = -30_000_000
    total += torch.ops.probe.embed(table, ids) @ weights
print(total.sum().item())
