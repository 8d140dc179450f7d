"""Model plumbing: devices, loading, token trees, sampling and the training loop."""

import os

# On a CPU, oneDNN and torch's layer over it each keep the kernels of 1,024 matrix shapes, which
# comes to over 1 GB on dialogues of varied length. Both read their limit on the first product.
for _limit in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_limit, "64")
