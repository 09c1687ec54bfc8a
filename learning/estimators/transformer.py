"""Fine-tuning a Hugging Face encoder or GPT-2 on EDeR pairs. Needs the `transformers` extra."""

import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
import transformers
from safetensors import SafetensorError
from scipy.special import softmax

from annotation.errors import InputError
from annotation.formats.eder.inputs import model_inputs
from annotation.formats.records import ItemRecord
from learning.estimators.calibration import calibrate
from learning.estimators.examples import Progress
from learning.estimators.settings import INPUT_FORMS, LABELS, Tuning
from learning.estimators.splits import Unit, folds_of

# A model stored by release 0.1 has a token for each of these, which its own tokenizer keeps.
MARKS = ["[V1]", "[\\V1]", "[V2]", "[\\V2]", "[SEP]", "[SRL]", "[DEP]"]
MAX_TOKENS = 256
# A fresh layer needs far larger steps than a pretrained one.
HEAD_RATE = 1e-3

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class Encoded(NamedTuple):
    ids: list[int]
    predicates: list[int]


class Network(torch.nn.Module):
    """Classifies from the states of both predicates and the mean state, which any architecture has."""

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder
        self.dropout = torch.nn.Dropout(0.1)
        self.head = torch.nn.Linear(3 * encoder.config.hidden_size, len(LABELS))
        torch.nn.init.zeros_(self.head.weight)

    def forward(self, batch: Sequence[Encoded]) -> torch.Tensor:
        device = self.head.weight.device
        rows = [torch.tensor(row.ids) for row in batch]
        padding = self.encoder.config.pad_token_id or 0
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=padding).to(device)
        mask = torch.nn.utils.rnn.pad_sequence([torch.ones_like(row) for row in rows], True).to(device)
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
            states = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        # GPT-2's states are many times larger than BERT's.
        states = torch.nn.functional.layer_norm(states.float(), states.shape[-1:])
        mean = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        places = torch.tensor([row.predicates for row in batch], device=device)
        predicates = states[torch.arange(len(batch), device=device)[:, None], places].flatten(1)
        return self.head(self.dropout(torch.cat([mean, predicates], 1)) / 3)


@dataclass
class Transformer:
    network: Network
    tokenizer: Any
    form: str
    sharpness: float = 1.0
    # Every input form and epoch that was tried, with its scores on the validation items.
    trials: list[dict[str, Any]] = field(default_factory=list)

    def probabilities(self, items: Sequence[ItemRecord]) -> np.ndarray:
        return softmax(self.sharpness * self.logits(self.encode(items)), axis=1)

    def encode(self, items: Sequence[ItemRecord]) -> list[Encoded]:
        positions = getattr(self.network.encoder.config, "max_position_embeddings", -1)
        # RoBERTa keeps two positions for itself, and XLNet has no limit.
        limit = min(MAX_TOKENS, positions - 2) if positions > 0 else MAX_TOKENS
        rows = []
        for item in items:
            text = model_inputs(item.tokens, item.spans, item.meta)[INPUT_FORMS[self.form]]
            encoding = self.tokenizer(text, truncation=True, max_length=limit)
            places = [encoding.char_to_token(start) or 0 for start in _predicate_starts(text, self.form)]
            rows.append(Encoded(encoding["input_ids"], places))
        return rows

    def logits(self, rows: Sequence[Encoded]) -> np.ndarray:
        self.network.eval()
        logits = np.zeros((len(rows), self.network.head.out_features))
        order = sorted(range(len(rows)), key=lambda index: len(rows[index].ids))
        with torch.inference_mode():
            for batch in _chunks(order, 32):
                logits[batch] = self.network([rows[index] for index in batch]).cpu().numpy()
        return logits

    def save(self, folder: Path) -> None:
        self.network.encoder.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        head = {name: value.tolist() for name, value in self.network.head.state_dict().items()}
        (folder / "head.json").write_text(
            json.dumps({"form": self.form, "sharpness": self.sharpness, "head": head})
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = json.loads((folder / "head.json").read_text())
        encoder, tokenizer = _pretrained(str(folder), local_files_only=True, use_safetensors=True)
        network = Network(encoder)
        network.head.load_state_dict({name: torch.tensor(value) for name, value in stored["head"].items()})
        return cls(network.to(_device()), tokenizer, stored["form"], stored["sharpness"])


def fine_tune(
    name: str, items: Sequence[ItemRecord], labels: np.ndarray, unit: Unit, tuning: Tuning, progress: Progress
) -> Transformer:
    """Train on each input form, and keep the form and epoch that do best on an eighth of the groups."""
    aside = folds_of(items, unit, "validation", 8) == 0
    if aside.all() or not aside.any():
        raise InputError("A transformer needs labels from more sentences, so that some can be set aside.")
    trials: list[dict[str, Any]] = []
    best: tuple[float, str, float, dict[str, torch.Tensor]] | None = None
    for number, form in enumerate(tuning.forms):
        model = _fresh(name, form, tuning.seed)
        rows = model.encode(items)
        training = [(rows[index], int(labels[index])) for index in np.flatnonzero(~aside)]
        for done, ends_epoch in _train(model.network, training, tuning):
            progress((number + done / tuning.epochs) / len(tuning.forms), f"Fine-tuning on the {form} input")
            if not ends_epoch:
                continue
            logits = model.logits([rows[index] for index in np.flatnonzero(aside)])
            # On so few items, accuracy is too coarse to choose by.
            factor, loss = calibrate(logits, labels[aside])
            accuracy = float((logits.argmax(1) == labels[aside]).mean())
            trials.append({"input": form, "epoch": round(done), "loss": loss, "accuracy": accuracy})
            if best is None or loss < best[0]:
                state = {key: value.to("cpu", copy=True) for key, value in model.network.state_dict().items()}
                best = (loss, form, factor, state)
    assert best is not None
    _, model.form, model.sharpness, state = best
    model.network.load_state_dict(state)
    model.trials = trials
    return model


def _train(
    network: Network, rows: Sequence[tuple[Encoded, int]], tuning: Tuning
) -> Iterator[tuple[float, bool]]:
    """After each step, yield the epochs done and whether one has just ended."""
    # A few thousand sentences teach word vectors little, and updating them is much of a step's cost.
    network.encoder.get_input_embeddings().requires_grad_(False)
    body = [parameter for parameter in network.encoder.parameters() if parameter.requires_grad]
    groups = [
        {"params": body},
        {"params": list(network.head.parameters()), "lr": max(HEAD_RATE, tuning.learning_rate)},
    ]
    optimizer = torch.optim.AdamW(groups, lr=tuning.learning_rate, fused=True)
    steps = tuning.epochs * -(-len(rows) // tuning.batch_size)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    chance = random.Random(tuning.seed)
    for epoch in range(tuning.epochs):
        network.train()
        # Batches of like length waste little on padding; the jitter varies them between epochs.
        ordered = sorted(rows, key=lambda row: len(row[0].ids) * chance.uniform(0.9, 1.1))
        batches = list(_chunks(ordered, tuning.batch_size))
        chance.shuffle(batches)
        for step, batch in enumerate(batches, 1):
            logits = network([row for row, _ in batch])
            targets = torch.tensor([label for _, label in batch], device=logits.device)
            torch.nn.functional.cross_entropy(logits, targets).backward()
            torch.nn.utils.clip_grad_norm_(body, 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            yield epoch + step / len(batches), step == len(batches)


def _fresh(name: str, form: str, seed: int) -> Transformer:
    torch.manual_seed(seed)
    encoder, tokenizer = _pretrained(name)
    if encoder.config.is_encoder_decoder or not tokenizer.is_fast:
        raise InputError("choose an encoder or GPT-2 that has a fast tokenizer.", name)
    # Markers such as "[V1]" are spelt in pieces that the model knows. As tokens of their own they would
    # have random vectors, which a few hundred steps cannot train.
    return Transformer(Network(encoder).to(_device()), tokenizer, form)


def _pretrained(name: str, **options: bool) -> tuple[Any, Any]:
    try:
        encoder = transformers.AutoModel.from_pretrained(name, trust_remote_code=False, **options)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False, **options)
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"this model cannot be loaded. {cause}", name) from error
    return encoder.float(), tokenizer


def _predicate_starts(text: str, form: str) -> list[int]:
    if form == "marked":
        return [text.index(mark) + len(mark) for mark in ("[V1] ", "[V2] ")]
    return [find("{V: ") + len("{V: ") for find in (text.find, text.rfind)]


def _chunks(values: list[Any], size: int) -> Iterator[list[Any]]:
    return (values[start : start + size] for start in range(0, len(values), size))


def _device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def _has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware has it. Emulated, it is slower than full precision."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
