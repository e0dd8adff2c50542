"""The `[model]` table of the settings file."""

import msgspec

from gazecue.engine.user_code import names_code


class ModelSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The model that gives the odds."""

    learn: bool = True  #: False holds any model as it was loaded.
    #: Your own model, as "module:Class". `--model` wins over it.
    estimator: str | msgspec.UnsetType = msgspec.UNSET

    def __post_init__(self) -> None:
        if self.estimator is not msgspec.UNSET and not names_code(self.estimator):
            raise ValueError(f'estimator must be "module:Class", not {self.estimator!r:.80}')
