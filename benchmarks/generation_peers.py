"""The samplers that `generation.py` compares with. They are installed under benchmarks/.peers."""

import json
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple
from urllib.request import Request, urlopen

import numpy as np
import psutil
import torch
import transformers

from accentor_collect.ml.sampling import Sampling, generate_plainly
from accentor_collect.ml.tree import Segment

FOLDER = Path(__file__).parent / ".peers" / "generation"
PACKAGES = ["ctranslate2>=4.6,<5", "gguf>=0.17,<1"]


class Job(NamedTuple):
    paths: Sequence[Sequence[Segment]]
    count: int
    sampling: Sampling
    stop_tokens: list[int]

    @property
    def rows(self) -> list[list[int]]:
        return [[token for segment in path for token in segment] for path in self.paths]


class Contender(NamedTuple):
    name: str
    draw: Callable[[Job], list[int]]  # the length of each sample, without its stop token
    probabilities: Callable[[Job], np.ndarray]  # of the token after each prompt
    cpu_seconds: Callable[[], float] = time.process_time


def peers(name: str, stack: ExitStack) -> Iterator[Contender]:
    """The first is the plain model, which the others are checked against."""
    packages = FOLDER / "packages"
    if not packages.exists():
        install = ["install", "--quiet", "--no-deps", "--target", str(packages), *PACKAGES]
        subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    sys.path.append(str(packages))
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    load = transformers.AutoModelForCausalLM.from_pretrained
    models = {dtype: load(name, dtype=dtype) for dtype in ("float32", "bfloat16")}
    for dtype, model in models.items():
        yield _generate(f"per-prompt generate, {dtype}", model, prompts_at_once=1)
    for compute_type in ("float32", "int8"):
        yield _ctranslate2(name, tokenizer, compute_type)
    for dtype, model in models.items():
        yield _generate(f"batched generate, {dtype}", model, prompts_at_once=4)
    if program := _llama_server():
        for kind in ("F16", "Q8_0"):
            yield _llama_cpp(program, _as_gguf(name, tokenizer, kind), len(tokenizer), stack)
    else:
        print("llama.cpp is left out: put llama-server or micromamba on the PATH.")


def _generate(name: str, model: Any, prompts_at_once: int) -> Contender:
    @torch.inference_mode()
    def draw(job: Job) -> list[int]:
        rows, lengths = sorted(job.rows, key=len), []
        for start in range(0, len(rows), prompts_at_once):
            batch = rows[start : start + prompts_at_once]
            groups = generate_plainly(model, batch, job.count, job.sampling, job.stop_tokens, start)
            lengths += [len(each.tokens) - each.finished for group in groups for each in group]
        return lengths

    @torch.inference_mode()
    def probabilities(job: Job) -> np.ndarray:
        logits = [model(torch.tensor([row]), logits_to_keep=1).logits[0, -1] for row in job.rows]
        return torch.stack(logits).float().softmax(-1).numpy()

    return Contender(name, draw, probabilities)


def _ctranslate2(name: str, tokenizer: Any, compute_type: str) -> Contender:
    import ctranslate2

    if not (converted := FOLDER / "ctranslate2").exists():
        ctranslate2.converters.TransformersConverter(name).convert(str(converted))
    model = ctranslate2.Generator(str(converted), compute_type=compute_type, intra_threads=1)

    def draw(job: Job) -> list[int]:
        # One prompt a call: a batch of unequal prompts is decoded token by token past the shortest.
        return [
            len(tokens)
            for row in job.rows
            for tokens in model.generate_batch(
                [tokenizer.convert_ids_to_tokens(row)],
                num_hypotheses=job.count,
                min_length=1,
                max_length=job.sampling.max_new_tokens,
                sampling_temperature=job.sampling.temperature,
                sampling_topk=job.sampling.top_k,
                sampling_topp=job.sampling.top_p,
                end_token=job.stop_tokens,
                include_prompt_in_result=False,
            )[0].sequences_ids
        ]

    def probabilities(job: Job) -> np.ndarray:
        logits = np.array([np.array(model.forward_batch([row]))[0, -1] for row in job.rows])
        return torch.from_numpy(logits).softmax(-1).numpy()

    return Contender(f"CTranslate2, {compute_type}", draw, probabilities)


def _llama_server() -> str | None:
    prefix = FOLDER / "llama"
    if not (prefix.exists() or shutil.which("llama-server")) and shutil.which("micromamba"):
        create = ["create", "-q", "-y", "-p", str(prefix), "-c", "conda-forge", "llama.cpp=*=cpu*"]
        subprocess.run(["micromamba", *create], check=False, stdout=subprocess.DEVNULL)
    return shutil.which("llama-server") or shutil.which("llama-server", path=prefix / "bin")


def _as_gguf(name: str, tokenizer: Any, kind: str) -> Path:
    import gguf

    if (path := FOLDER / f"{kind.lower()}.gguf").exists():
        return path
    model = transformers.AutoModel.from_pretrained(name)
    config, writer = model.config, gguf.GGUFWriter(path, "gpt2")
    writer.add_block_count(config.n_layer)
    writer.add_context_length(config.n_positions)
    writer.add_embedding_length(config.n_embd)
    writer.add_feed_forward_length(4 * config.n_embd)
    writer.add_head_count(config.n_head)
    writer.add_layer_norm_eps(config.layer_norm_epsilon)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(tokenizer.convert_ids_to_tokens(range(len(tokenizer))))
    merges = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]
    writer.add_token_merges([" ".join(pair) for pair in merges])
    writer.add_eos_token_id(tokenizer.eos_token_id)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GPT2, config.n_layer)
    for key, tensor in model.state_dict().items():
        values = (tensor.T if ".c_" in key and tensor.ndim == 2 else tensor).contiguous().numpy()
        stored_as = gguf.GGMLQuantizationType[
            kind if values.ndim == 2 and "wpe" not in key else "F32"
        ]
        target = names.get_name(f"transformer.{key}", try_suffixes=(".weight", ".bias"))
        writer.add_tensor(target, gguf.quantize(values, stored_as), raw_dtype=stored_as)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def _llama_cpp(program: str, weights: Path, vocabulary: int, stack: ExitStack) -> Contender:
    """Its server, with a prompt cache and a prompt's samples forked from one evaluation."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} -t 1 -tb 1 -np 16 -c 8192 --kv-unified --offline"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = stack.enter_context(psutil.Popen([program, "-m", weights, *options.split()], **quiet))
    stack.callback(server.kill)

    def complete(**body: Any) -> Any:
        url, headers = f"http://127.0.0.1:{port}/completion", {"Content-Type": "application/json"}
        with urlopen(Request(url, json.dumps(body).encode(), headers)) as response:
            return json.load(response)

    while True:
        try:
            complete(prompt=[0], n_predict=1)
            break
        except OSError:
            if server.poll() is not None:
                raise
            time.sleep(0.3)

    def draw(job: Job) -> list[int]:
        def samples(row: list[int]) -> list[dict[str, Any]]:
            return complete(
                prompt=row,
                n_cmpl=job.count,
                n_predict=job.sampling.max_new_tokens,
                samplers=["top_k", "temperature", "top_p"],
                temperature=job.sampling.temperature,
                top_k=job.sampling.top_k,
                top_p=job.sampling.top_p,
                stop=["\n"],
            )

        with ThreadPoolExecutor(2) as pool:
            drawn = [each for group in pool.map(samples, job.rows) for each in group]
        # It cannot forbid a stop as the first token; those empty samples are not counted.
        return [each["tokens_predicted"] - (each["stop_type"] != "limit") for each in drawn]

    def probabilities(job: Job) -> np.ndarray:
        found = np.zeros((len(job.paths), vocabulary))
        for index, row in enumerate(job.rows):
            [first] = complete(prompt=row, n_predict=1, n_probs=200)["completion_probabilities"]
            for choice in first["top_logprobs"]:
                found[index, choice["id"]] = np.exp(choice["logprob"])
        return found

    return Contender(
        f"llama.cpp, {weights.stem}", draw, probabilities, lambda: sum(server.cpu_times()[:2])
    )
