"""The fast paths give what the plain model gives."""

from collections import Counter

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from accentor_collect.domain import Addition, Exchange
from accentor_collect.ml.causal import CausalModel, Lesson
from accentor_collect.ml.encoder import Encoder
from accentor_collect.ml.sampling import Frontier, Sampling, next_token_choices, sample
from accentor_collect.ml.tree import TokenTree, recent
from tests.generation import tiny

PROMPTS = [[(5, 6, 7), (8, 9)], [(5, 6, 7), (8, 9), (10,)], [(5, 6, 7), (11, 12, 13)], [(14,)]]
segments = st.lists(st.integers(0, 2), max_size=3).map(tuple)


def flat(path):
    return [token for segment in path for token in segment]


def plain_log_probabilities(plain, tokens):
    with torch.no_grad():
        return plain(input_ids=torch.tensor([tokens])).logits[0].log_softmax(-1)


@given(st.lists(st.lists(segments, min_size=1, max_size=4), min_size=1, max_size=6))
def test_each_token_sees_exactly_its_own_path(paths):
    tree = TokenTree()
    places = [flat(tree.add(path)) for path in paths]
    visible = tree.visibility(causal=True)
    for path, own in zip(paths, places, strict=True):
        assert [tree.tokens[place] for place in own] == flat(path)
        for depth, place in enumerate(own):
            assert tree.positions[place] == depth
            assert np.flatnonzero(visible[place]).tolist() == own[: depth + 1]


def test_a_shared_prefix_is_stored_once():
    tree = TokenTree()
    for path in PROMPTS:
        tree.add(path)
    assert sorted(tree.tokens) == list(range(5, 15))


@given(st.lists(segments, max_size=30), st.integers(3, 12))
def test_the_window_is_a_suffix_within_its_limit(history, limit):
    window = list(recent(history, limit))
    assert len(flat(window)) <= limit
    assert window == history[len(history) - len(window) :]
    assert window or not history


@pytest.mark.parametrize("kind", ["gpt2", "llama", "distilbert/distilgpt2"])
def test_a_growing_tree_gives_the_plain_models_probabilities(kind, tmp_path):
    name = kind if "/" in kind else tiny.causal(tmp_path, kind)
    model = CausalModel(name, "float32")
    plain = transformers.AutoModelForCausalLM.from_pretrained(name)
    assert model.takes_trees
    tree = TokenTree()
    tips = np.array([tree.add(path)[-1][-1] for path in PROMPTS])
    texts, rng = list(map(flat, PROMPTS)), np.random.default_rng(0)
    with torch.inference_mode():
        frontier = Frontier(model, tree, tips)
        for width in (9, 3, 1, 2, 2):  # it branches, then narrows so that the cache is pruned
            ours = frontier.logits()[:, : model.vocabulary_size].log_softmax(-1).cpu()
            theirs = torch.stack([plain_log_probabilities(plain, text)[-1] for text in texts])
            torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=0)
            parents, tokens = rng.integers(len(texts), size=width), rng.integers(5, 200, width)
            frontier.advance(parents, tokens)
            texts = [[*texts[p], int(token)] for p, token in zip(parents, tokens, strict=True)]


def test_samples_follow_the_plain_models_distribution(models):
    plain = transformers.AutoModelForCausalLM.from_pretrained(models.gpt2)

    def top_three(tokens):
        values, choices = plain_log_probabilities(plain, tokens)[-1].topk(3)
        return zip(choices.tolist(), (values / 0.8).softmax(0).tolist(), strict=True)

    model = CausalModel(models.gpt2, "float32")
    drawn = sample(model, PROMPTS, 4000, Sampling(2, temperature=0.8, top_k=3), {2}, seed=1)
    for path, samples in zip(PROMPTS, drawn, strict=True):
        seen = Counter(tuple(each.tokens) for each in samples)
        for first, p_first in top_three(flat(path)):
            for second, p_second in top_three([*flat(path), first]):
                assert seen[first, second] / 4000 == pytest.approx(p_first * p_second, abs=0.03)


@pytest.mark.parametrize(("top_k", "top_p"), [(1, 1.0), (40, 0.95), (50, 0.3), (9999, 0.9)])
def test_truncation_matches_transformers(top_k, top_p):
    logits = 3 * torch.randn(6, 6400, generator=torch.Generator().manual_seed(0))
    expected = transformers.TopKLogitsWarper(top_k)(None, logits / 0.7)
    expected = transformers.TopPLogitsWarper(top_p)(None, expected).softmax(-1)
    tokens, cumulative = next_token_choices(logits, Sampling(1, 0.7, top_k, top_p))
    ours = np.zeros(logits.shape)
    np.put_along_axis(ours, tokens, np.diff(cumulative, prepend=0), axis=1)
    np.testing.assert_allclose(ours, expected, atol=1e-5)


@pytest.mark.parametrize(("kind", "options"), [("bloom", {}), ("mistral", {"sliding_window": 4})])
def test_architectures_that_cannot_take_the_mask_use_generate(kind, options, tmp_path):
    model = CausalModel(tiny.causal(tmp_path, kind, **options))
    plain = transformers.AutoModelForCausalLM.from_pretrained(tmp_path)
    assert not model.takes_trees
    drawn = sample(model, PROMPTS, 2, Sampling(3, top_k=1), {2}, seed=0)
    for path, samples in zip(PROMPTS, drawn, strict=True):
        greedy = plain.generate(torch.tensor([flat(path)]), max_new_tokens=3, min_new_tokens=1)
        assert [each.tokens for each in samples] == [greedy[0, len(flat(path)) :].tolist()] * 2


def test_the_packed_loss_is_the_sum_of_the_plain_losses(models):
    model = CausalModel(models.gpt2, "float32")
    plain = transformers.AutoModelForCausalLM.from_pretrained(models.gpt2)
    lessons = [Lesson([*path, (20, 21)], [0] * len(path) + [2.0]) for path in PROMPTS]
    expected = 0.0
    for lesson in lessons:
        scores = plain_log_probabilities(plain, flat(lesson.path))
        expected -= 2 * float(scores[-3, 20] + scores[-2, 21])
    assert float(sum(model.losses([lessons]))) == pytest.approx(expected, rel=1e-4)


def test_the_ranker_judges_each_packed_candidate_as_it_would_alone(models):
    encoder = Encoder(models.ranker, "float32")
    said = [f"This is utterance number {n} of a long talk." for n in range(24)]
    additions = [
        Addition(Exchange(tuple(said[:turn]), said[turn]), position, text)
        for turn in (0, 1, 3, 23)
        for position in ("beginning", "end")
        for text in ("Lovely.", "", "What a plan that is!" * 9)
    ]
    alone = torch.cat([encoder.logits([addition]) for addition in additions])
    torch.testing.assert_close(encoder.logits(additions), alone, atol=1e-4, rtol=0)
    assert len(set(alone.flatten().tolist())) == len(additions)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_gives_nearly_the_cpus_probabilities(models):
    model, tree = CausalModel(models.gpt2), TokenTree()
    plain = transformers.AutoModelForCausalLM.from_pretrained(models.gpt2)
    assert model.device.type == "cuda"
    with torch.inference_mode():
        logits = Frontier(model, tree, np.array([tree.add(PROMPTS[1])[-1][-1]])).logits()
    ours = logits[0, : model.vocabulary_size].float().softmax(-1).cpu()
    assert (ours - plain_log_probabilities(plain, flat(PROMPTS[1]))[-1].exp()).abs().sum() < 0.1
