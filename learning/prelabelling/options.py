"""What a manager chooses for a run, with the defaults and the bounds."""

from dataclasses import dataclass

from annotation.errors import InputError

TRIAL = 10
# The least and the most of each number.
BOUNDS = {
    "examples": (0, 50),
    "limit": (1, 10**9),
    "concurrency": (1, 64),
    "retries": (0, 10),
    "max_tokens": (1, 10**6),
    "timeout": (0.1, 3600),
    "temperature": (0, 2),
}
FRACTIONAL = ("timeout", "temperature")
OPTIONAL = ("limit", "max_tokens", "temperature")


@dataclass(frozen=True)
class Options:
    """Raises InputError for a value that cannot be used, of whatever type."""

    # As the server names it.
    model: str
    # Of the machine member. Empty for the model's.
    name: str = ""
    # How many gold items the prompt shows with their answers.
    examples: int = 0
    # The most items to ask about.
    limit: int | None = None
    concurrency: int = 4
    # Seconds to wait for one reply.
    timeout: float = 60
    retries: int = 4
    # These two are left to the server when None.
    temperature: float | None = 0
    max_tokens: int | None = None
    # Add to a machine whose answers so far came from another prompt.
    allow_change: bool = False

    def __post_init__(self) -> None:
        model = self.model
        if not (isinstance(model, str) and model.strip() and len(model) <= 150 and model.isprintable()):
            raise InputError("A model's name has 1 to 150 printable characters.")
        object.__setattr__(self, "model", model.strip())
        if not isinstance(self.name, str):
            raise InputError("A machine's name is text.")
        if not isinstance(self.allow_change, bool):
            raise InputError("allow_change is true or false.")
        for key, (least, most) in BOUNDS.items():
            value, types = getattr(self, key), (int, float) if key in FRACTIONAL else (int,)
            if value is None and key in OPTIONAL:
                continue
            if type(value) not in types or not least <= value <= most:
                number = "number" if key in FRACTIONAL else "whole number"
                raise InputError(f"{key} must be a {number} from {least:,} to {most:,}.")
