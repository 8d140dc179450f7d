"""Real architectures and tokenizers at toy size, with random weights."""

import json
import random
import string

import numpy as np
import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

from accentor_collect.filters import ngrams
from accentor_collect.filters.classifier import Classifier
from accentor_collect.ml.encoder import Encoder

SPECIAL = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
BYTES = {token: n for n, token in enumerate([*SPECIAL, *sorted(ByteLevel.alphabet())])}
IDS = {"vocab_size": len(BYTES), "bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
SIZE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}


def causal(folder, kind="gpt2", babble=(), **options):
    """It half learns the lines of `babble`, so that its samples come to an end."""
    if kind in ("llama", "mistral"):
        options |= {"intermediate_size": 64, "num_key_value_heads": 1}
    config = transformers.AutoConfig.for_model(
        kind, **SIZE, **IDS, initializer_range=0.2, **options
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config)
    marks = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
    tokenizer = transformers.GPT2Tokenizer(vocab=BYTES, merges=[], **marks)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(40 if babble else 0):
        lines = random.Random(0).choices(babble, k=200)
        tokens = torch.tensor([tokenizer.encode("\n".join(lines))[:256]])
        model(input_ids=tokens, labels=tokens).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def encoder(folder):
    config = transformers.RobertaConfig(
        **SIZE, **IDS, intermediate_size=64, max_position_embeddings=514, initializer_range=0.2
    )
    torch.manual_seed(0)
    transformers.RobertaModel(config).save_pretrained(folder)
    tokenizer = transformers.RobertaTokenizer(vocab=BYTES, merges=[], model_max_length=512)
    tokenizer.save_pretrained(folder)
    return str(folder)


def ranker(folder, base):
    torch.manual_seed(0)
    weights = np.random.default_rng(0).normal(0, 0.2, ngrams.BUCKETS).astype(np.float32)
    Classifier(Encoder(base, tuning_rank=2), weights, [1.0, 1.0, 0.5]).save(folder)
    return str(folder)


def blenderbot(folder, family, reply):
    """A BlenderBot with 32 positions that has learnt to give one reply to anything."""
    folder.mkdir(parents=True)
    if family == "blenderbot":
        tokenizer = transformers.BlenderbotTokenizer(vocab=BYTES, merges=[])
    else:
        letters = string.ascii_lowercase + string.digits + ".,!?'"
        pieces = ["__start__", "__null__", "__end__", "__unk__", "__newln__"]
        pieces += [letter + end for letter in letters for end in ("", "@@")]
        (folder / "vocab.json").write_text(json.dumps({p: n for n, p in enumerate(pieces)}))
        (folder / "merges.txt").write_text("#version: 0.2\n")
        tokenizer = transformers.BlenderbotSmallTokenizer(
            folder / "vocab.json", folder / "merges.txt"
        )
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 64}
    config = transformers.AutoConfig.for_model(
        family,
        **IDS | {"vocab_size": len(tokenizer)},
        **{f"{part}_{key}": n for part in ("encoder", "decoder") for key, n in sizes.items()},
        d_model=32,
        max_position_embeddings=32,
        decoder_start_token_id=0,
        dropout=0.0,
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    target = torch.tensor([[*tokenizer.encode(reply, add_special_tokens=False), 2]] * 4)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(80):
        history = torch.randint(5, len(tokenizer), (4, 16))
        model(input_ids=history, labels=target).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def write_chats(path, count, exchanges=4):
    """A chat log of different dialogues, each with a system prompt that must stay private."""
    rng = random.Random(0)
    things = ["table", "room", "ticket", "taxi", "haircut", "flight", "car", "tour"]
    with path.open("w") as file:
        for number in range(count):
            messages = [{"role": "system", "content": "PRIVATE instructions"}]
            for thing in rng.sample(things, exchanges):
                messages.append({"role": "user", "content": f"I need a {thing}, order {number}."})
                messages.append({"role": "assistant", "content": f"Which day suits the {thing}?"})
            print(json.dumps({"id": f"d{number}", "messages": messages}), file=file)
    return path
