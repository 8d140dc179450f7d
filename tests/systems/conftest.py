import json

import pytest

from tests.systems import corpora


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Folders with an untrained GPT-2 and an untrained RoBERTa, on the tiny corpora's words."""
    import torch
    import transformers
    from tokenizers import ByteLevelBPETokenizer

    from accentor_collect.systems import sequences

    markers = [f.marker for f in vars(sequences).values() if isinstance(f, sequences.Field)]
    text = json.dumps(
        [corpora.CONCERT, corpora.TAXI, corpora.hotel_dialogue("north", "south", "1")]
    )
    text = text.replace('"', " ")
    pieces = ByteLevelBPETokenizer()
    pieces.train_from_iterator(
        [text, text.lower().replace("_", " "), "User: System:", *markers],
        min_frequency=1,
        show_progress=False,
        special_tokens=["<s>", "<pad>", "</s>"],
    )
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=pieces._tokenizer,
        bos_token="<s>",
        cls_token="<s>",
        eos_token="</s>",
        sep_token="</s>",
    )
    sizes = {"vocab_size": len(tokenizer), "hidden_size": 64, "num_attention_heads": 4}
    sizes |= {
        "num_hidden_layers": 2,
        "initializer_range": 0.1,
        "bos_token_id": 0,
        "eos_token_id": 2,
    }
    torch.manual_seed(0)
    models = {
        "gpt2": transformers.GPT2LMHeadModel(transformers.GPT2Config(**sizes)),
        "roberta": transformers.RobertaModel(
            transformers.RobertaConfig(**sizes, intermediate_size=64)
        ),
    }
    models["gpt2"].transformer.wte.weight.data *= 2  # frozen, and it bounds how sure a guess can be
    folder = tmp_path_factory.mktemp("tiny")
    for name, model in models.items():
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    return folder
