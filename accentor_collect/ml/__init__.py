"""Model plumbing: devices, loading, token trees, sampling and the training loop."""
