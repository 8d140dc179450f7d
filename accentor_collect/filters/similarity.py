"""Sentence embeddings, for the two similarity signals."""

from collections import OrderedDict
from collections.abc import Sequence

import numpy as np

from accentor_collect.ml.devices import best_device
from accentor_collect.ml.kernels import pack_linear_layers
from accentor_collect.ml.loading import cast_frozen, loading, reachable, revision_of

_REMEMBERED = 200_000


class Embedder:
    def __init__(self, name: str) -> None:
        from sentence_transformers import SentenceTransformer

        with loading(name):
            self._model = SentenceTransformer(reachable(name), device=str(best_device()))
        if best_device().type == "cpu":
            cast_frozen(self._model.requires_grad_(False).transformers_model, "auto")
            pack_linear_layers(self._model.transformers_model)
        self.revision = revision_of(name)
        self._known: OrderedDict[str, np.ndarray] = OrderedDict()

    def forget(self) -> None:
        self._known.clear()

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors. A recent text is not embedded again."""
        new = [text for text in dict.fromkeys(texts) if text not in self._known]
        if new:
            vectors = self._model.encode(new, batch_size=32, show_progress_bar=False)
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
            self._known.update(zip(new, vectors.astype(np.float16), strict=True))
        for text in texts:
            self._known.move_to_end(text)
        found = np.array([self._known[text] for text in texts], dtype=np.float32)
        while len(self._known) > _REMEMBERED:
            self._known.popitem(last=False)
        return found
