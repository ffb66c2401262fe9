"""A Hugging Face model with a scalar head. Importing this module loads torch."""

import json
import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers

from amends.core.errors import AmendsError, UsageError
from amends.core.wording import printable
from amends.preference.passages import Passage, fitted

Encoded = dict[str, list[int]]

_HEAD = "head.json"
_TOGETHER = 4  # texts in one pass; more would mostly add padding
_NO_MEMORY = re.compile("out of memory|can't allocate memory|not enough memory", re.I)


class Network:
    """The score is linear in the mean state of the plan's tokens, which have read the scenario."""

    def __init__(self, source: str, max_length: int, device: str, *, is_local: bool) -> None:
        transformers.logging.set_verbosity(transformers.logging.CRITICAL)
        transformers.logging.disable_progress_bar()
        huggingface_hub.logging.set_verbosity_error()
        os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"  # it would ask a bot on the Hub
        wary = {"trust_remote_code": False, "local_files_only": is_local}
        config = transformers.AutoConfig.from_pretrained(source, **wary)
        if config.is_encoder_decoder:
            raise ValueError("it is an encoder with a decoder")
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(
            source, split_special_tokens=True, **wary
        )
        body, found = transformers.AutoModel.from_pretrained(
            source, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **wary
        )
        if any("pooler" not in key for key in found["missing_keys"]):
            raise ValueError("some of its weights are missing")
        if len(self._tokenizer) <= len(self._tokenizer.all_special_ids):
            raise ValueError("it has no tokenizer")
        places = getattr(config, "max_position_embeddings", None) or max_length
        self.max_length: int = min(max_length, self._tokenizer.model_max_length, places)
        # Never in training mode: dropout would give the two plans of a pair different noise.
        self.body, self.device = body.to(device).eval(), device
        with torch.no_grad():
            width = self._pooled([self.encoded(Passage("harm", "plan"))]).shape[1]
        self.head = torch.zeros(width, device=device, requires_grad=True)

    @classmethod
    def from_base(cls, base: str, max_length: int, device: str | None) -> "Network":
        device = _device(device)
        try:
            with enough_memory():
                return cls(base, max_length, device, is_local=os.path.isdir(base))
        except AmendsError:
            raise
        except Exception as error:  # the loaders raise every kind
            raise UsageError(
                f"The base model {printable(base)} cannot be loaded: {_gist(error)}\n"
                "Check its name and the network, or give --base a folder. It must be an encoder or "
                "a causal language model, with safetensors and no code of its own."
            ) from error

    @classmethod
    def saved_in(cls, folder: Path, max_length: int) -> "Network":
        try:
            head = torch.tensor(json.loads((folder / _HEAD).read_bytes()), dtype=torch.float32)
            network = cls(str(folder), max_length, "cpu", is_local=True)
            network.head = head.reshape(network.head.shape)
        except Exception as error:
            raise AmendsError(
                f"The text model in {printable(str(folder.parent))} cannot be loaded: "
                f"{_gist(error)}\n  amends prefs train    make it again"
            ) from error
        return network

    def save(self, folder: Path) -> None:
        try:
            self.body.save_pretrained(folder)
            self._tokenizer.save_pretrained(folder)
        except Exception as error:  # a full disk is no OSError to safetensors
            raise AmendsError(
                f"The model could not be saved: {_gist(error)}\nAn earlier one is as it was."
            ) from error
        (folder / _HEAD).write_text(json.dumps(self.head.tolist()))

    def encoded(self, passage: Passage) -> Encoded:
        room = self.max_length - self._tokenizer.num_special_tokens_to_add(pair=True)
        context, plan = fitted(passage, room, self._starts)
        both = self._tokenizer(context, plan or "-", truncation=True, max_length=self.max_length)
        return {**both, "plan": [int(part == 1) for part in both.sequence_ids()]}

    def scored(self, texts: Sequence[Encoded]) -> Any:
        """A tensor with a score for each."""
        order = sorted(range(len(texts)), key=lambda number: len(texts[number]["plan"]))
        parts = [
            self._pooled([texts[number] for number in order[start : start + _TOGETHER]])
            for start in range(0, len(order), _TOGETHER)
        ]
        return (torch.cat(parts) @ self.head)[torch.tensor(order).argsort()]

    def scores(self, passages: Sequence[Passage]) -> list[float]:
        distinct = list(dict.fromkeys(passages))  # so that equal plans tie exactly
        with torch.no_grad(), enough_memory():
            values = self.scored([*map(self.encoded, distinct)]).tolist()
        if not all(map(math.isfinite, values)):
            raise AmendsError("The text model gives no number. Train with a lower --learning-rate.")
        found = dict(zip(distinct, values, strict=True))
        return [found[each] for each in passages]

    def _pooled(self, texts: Sequence[Encoded]) -> Any:
        # Padding is masked and comes last, so any token will do where a model has none for it.
        longest = max(len(each["plan"]) for each in texts)
        filler = {"input_ids": self._tokenizer.pad_token_id or 0}
        inputs = {
            key: torch.tensor(
                [each[key] + [filler.get(key, 0)] * (longest - len(each[key])) for each in texts],
                device=self.device,
            )
            for key in texts[0]
        }
        in_plan = inputs.pop("plan").unsqueeze(-1)
        states = self.body(**inputs).last_hidden_state
        return (states * in_plan).sum(1) / in_plan.sum(1).clamp(min=1)

    def _starts(self, text: str) -> list[int]:
        tokens = self._tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
        return [start for start, _ in tokens["offset_mapping"]]


@contextmanager
def enough_memory() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if not isinstance(error, MemoryError) and not _NO_MEMORY.search(str(error)):
            raise
        raise AmendsError(
            "The text model ran out of memory. Train with a lower --max-length, a smaller --base, "
            "or another --device."
        ) from error


def _device(wanted: str | None) -> str:
    found = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    found = ["cuda", *found] if torch.cuda.is_available() else []
    found += ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    if wanted and wanted not in found:
        raise UsageError(
            f"torch {torch.__version__} finds no device {printable(wanted)} here. "
            f"Give --device one of: {', '.join(found)}."
        )
    return wanted or found[0]


def _gist(error: Exception) -> str:
    first = str(error).strip().partition("\n")[0][:300].rstrip(".")
    return f"{printable(first) or type(error).__name__}."
