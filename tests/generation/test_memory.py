"""A long run holds no more memory than a short one."""

import os
import subprocess
import sys

MANY_SHAPES = """
import psutil, torch
from accentor_collect.ml.devices import number_format
from accentor_collect.ml.kernels import pack_linear_layers

dtype = number_format("auto", torch.device("cpu"))
model = torch.nn.Sequential(torch.nn.Linear(200, 200)).to(dtype)
pack_linear_layers(model)
for rows in range(1, 600):
    states = model(torch.ones(2, rows, 200, dtype=dtype))
    states @ states.mT
    if rows in (100, 599):
        print(psutil.Process().memory_info().rss >> 20)
"""


def test_kernels_for_new_shapes_do_not_pile_up():
    """In a new process, as the limits are read once. Without them it grows by over 500 MB."""
    environment = {k: v for k, v in os.environ.items() if not k.endswith("CACHE_CAPACITY")}
    environment["OMP_NUM_THREADS"] = "1"
    printed = subprocess.check_output([sys.executable, "-c", MANY_SHAPES], env=environment)
    early, late = map(int, printed.split())
    assert late - early < 100
