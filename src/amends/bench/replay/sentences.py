"""How alike two texts are in meaning, by a small ONNX model."""

import os
from pathlib import Path

from amends.core.errors import AmendsError, UsageError
from amends.core.extras import from_extra
from amends.core.wording import printable

MODEL, REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"

_WEIGHTS, _TOKENIZER = "onnx/model.onnx", "tokenizer.json"
_MOST_TOKENS = 256  # as on the model's card; its tokenizer.json says 128
_PURPOSE = "The intention measure"


class Sentences:
    """The model in `folder`, or else the usual one, which is downloaded once."""

    def __init__(self, folder: Path | None = None) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it is read on import
        with from_extra("intention", _PURPOSE):
            import onnxruntime
            import tokenizers

        self.name = str(folder) if folder else f"{MODEL} at {REVISION[:7]}"
        weights, words = _files_in(folder) if folder else map(_fetched, (_WEIGHTS, _TOKENIZER))
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(words)
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(_MOST_TOKENS)
            self._session = onnxruntime.InferenceSession(
                weights, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # neither library has a class for all of its errors
            raise self._unusable(error) from error
        self._vectors: dict[str, list[float]] = {}

    def similarity(self, one: str, other: str) -> float:
        """The cosine."""
        return sum(a * b for a, b in zip(self._vector(one), self._vector(other), strict=True))

    def _vector(self, text: str) -> list[float]:
        """The mean of its tokens' states, at length 1. Alone in its batch, it has no padding."""
        if text not in self._vectors:
            tokens = self._tokenizer.encode(text)
            known = {
                "input_ids": [tokens.ids],
                "attention_mask": [tokens.attention_mask],
                "token_type_ids": [tokens.type_ids],
            }
            try:
                inputs = {each.name: known[each.name] for each in self._session.get_inputs()}
                mean = self._session.run(None, inputs)[0][0].mean(axis=0)
                self._vectors[text] = (mean / (mean @ mean) ** 0.5).tolist()
            except Exception as error:
                raise self._unusable(error) from error
        return self._vectors[text]

    def _unusable(self, error: Exception) -> UsageError:
        return UsageError(
            f"{printable(self.name)} cannot be used as a sentence model: "
            f"{printable(str(error)[:300])}\nGive --intention-model a folder with {_WEIGHTS} and "
            f"{_TOKENIZER} from {MODEL}."
        )


def _files_in(folder: Path) -> tuple[str, str]:
    weights = [path for name in (_WEIGHTS, "model.onnx") if (path := folder / name).is_file()]
    if not (weights and (folder / _TOKENIZER).is_file()):
        raise UsageError(
            f"{printable(str(folder))} holds no sentence model.\nGive --intention-model a folder "
            f"with {_TOKENIZER}, and model.onnx or {_WEIGHTS}."
        )
    return str(weights[0]), str(folder / _TOKENIZER)


def _fetched(name: str) -> str:
    with from_extra("intention", _PURPOSE):
        import huggingface_hub

    huggingface_hub.logging.set_verbosity_error()
    try:
        return str(huggingface_hub.hf_hub_download(MODEL, name, revision=REVISION))
    except Exception as error:  # from the disk, the Hub or its HTTP library
        raise AmendsError(
            f"{MODEL} cannot be downloaded: {printable(str(error)[:300])}\nGive --intention-model "
            f"a folder with its {_WEIGHTS} and {_TOKENIZER}."
        ) from error
