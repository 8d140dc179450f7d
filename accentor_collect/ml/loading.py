"""Loading hub models and adapters, with errors that name the model and the remedy."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub as hub
import torch
import transformers
from safetensors.torch import save_file

from accentor_collect.domain import Precision
from accentor_collect.errors import ModelError
from accentor_collect.ml.devices import best_device, number_format

SHIPPED = Path(__file__).parent.parent / "weights"
SHIPPED_PREFIX = "shipped:"
ADAPTER_CONFIG = "adapter_config.json"
ADAPTER_WEIGHTS = "adapter_model.safetensors"

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


@dataclass
class Loaded:
    model: Any
    tokenizer: Any
    revision: str
    adapter: Path | None


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Turn whatever a library raises for a model that it cannot load into a ModelError."""
    try:
        yield
    except ModelError:
        raise
    except Exception as error:
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
        raise ModelError(
            f"Cannot load the model {name!r}: {cause}\n"
            "Check the name and your connection to huggingface.co, or download the model to a "
            "folder and name that folder in the recipe."
        ) from error


def locate(name: str) -> str:
    """A hub name or a folder; `shipped:NAME` is a folder inside this package."""
    return (
        str(SHIPPED / name.removeprefix(SHIPPED_PREFIX))
        if name.startswith(SHIPPED_PREFIX)
        else name
    )


def reachable(source: str) -> str:
    """The name itself or, with no network, its folder in the cache.

    Left to themselves, the libraries would retry each file for half a minute.
    """
    if Path(source).is_dir():
        return source
    try:
        hub.get_hf_file_metadata(hub.hf_hub_url(source, "config.json"), timeout=5)
    except (hub.errors.HfHubHTTPError, hub.errors.HFValidationError):
        pass  # loading it gives the better message
    except Exception as error:
        if cached := _cached_folder(source):
            return str(cached)
        raise ConnectionError(f"{source} is not cached, and the hub cannot be reached.") from error
    return source


def _cached_folder(name: str) -> Path | None:
    config = hub.try_to_load_from_cache(name, "config.json")
    return Path(config).parent if isinstance(config, str) else None


def load(name: str, model_class: Any, *, tuning_rank: int | None = None, **options: Any) -> Loaded:
    """Load a model or a LoRA adapter folder in float32; `cast_frozen` then sets its precision.

    An adapter is merged. With a `tuning_rank` it stays trainable instead, and a base model gets a
    new adapter of that rank.
    """
    source = locate(name)
    adapter = Path(source) if (Path(source) / ADAPTER_CONFIG).is_file() else None
    with loading(name):
        if adapter:
            source = json.loads((adapter / ADAPTER_CONFIG).read_bytes())["base_model_name_or_path"]
        elif Path(source).is_dir():
            source = str(Path(source).resolve())
        files = reachable(source)
        model = model_class.from_pretrained(files, dtype=torch.float32, **options)
        model.name_or_path = source  # what a new adapter records as its base
        tokenizer = transformers.AutoTokenizer.from_pretrained(files)
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise FileNotFoundError("its tokenizer's files are missing.")
        _fuse_activations(model)
        if adapter or tuning_rank:
            model = _with_adapter(model, adapter, tuning_rank)
    if not tuning_rank:
        model.requires_grad_(False)
    return Loaded(model.to(best_device()).eval(), tokenizer, revision_of(source, adapter), adapter)


def _with_adapter(model: Any, adapter: Path | None, tuning_rank: int | None) -> Any:
    from peft import LoraConfig, PeftModel, get_peft_model

    if adapter:
        model = PeftModel.from_pretrained(model, adapter, is_trainable=bool(tuning_rank))
    else:
        transposed = any(type(module).__name__ == "Conv1D" for module in model.modules())
        config = LoraConfig(
            r=tuning_rank,
            lora_alpha=tuning_rank,
            target_modules="all-linear",
            fan_in_fan_out=transposed,
        )
        model = get_peft_model(model, config)
    if not tuning_rank:
        return model.merge_and_unload()
    for module in model.modules():
        if hasattr(module, "cast_input_dtype_enabled"):
            module.cast_input_dtype_enabled = False  # autocast does it, without the copies
    return model


def cast_frozen(model: Any, precision: Precision) -> None:
    """Cast the frozen weights. Buffers, such as rotary frequencies, keep their full precision."""
    dtype = number_format(precision, model.device)
    for parameter in model.parameters():
        if not parameter.requires_grad:
            parameter.data = parameter.data.to(dtype)
    if model.device.type == "cpu" and dtype == torch.bfloat16:
        # Torch's fused CPU attention runs at float32 speed, half that of plain products.
        model.set_attn_implementation("eager")


def save_adapter(model: Any, folder: Path) -> None:
    """Write a PEFT adapter in half precision."""
    from peft import get_peft_model_state_dict

    model.peft_config["default"].save_pretrained(folder)
    weights = get_peft_model_state_dict(model, save_embedding_layers=False)
    save_file({key: value.half().cpu() for key, value in weights.items()}, folder / ADAPTER_WEIGHTS)


def _fuse_activations(model: torch.nn.Module) -> None:
    """GPT-2 spells its GELU out in eight tensor operations; torch has the same function as one."""
    for module in list(model.modules()):
        for name, child in module.named_children():
            if type(child).__name__ == "NewGELUActivation":
                setattr(module, name, torch.nn.GELU(approximate="tanh"))


def revision_of(source: str, adapter: Path | None = None) -> str:
    """The hub commit, or `local`, followed by a digest of the adapter's weights."""
    cached = None if Path(source).is_dir() else _cached_folder(source)
    revision = cached.name[:12] if cached else "local"
    if adapter:
        revision += "+" + hashlib.sha256((adapter / ADAPTER_WEIGHTS).read_bytes()).hexdigest()[:12]
    return revision
