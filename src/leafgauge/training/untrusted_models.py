"""Limits on the network that an untrusted model folder's settings can make us build."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from torch import nn

from leafgauge.core.errors import LeafgaugeError, first_line
from leafgauge.model_folder.config import CONFIG_FILE, WEIGHTS_FILE

# Only plain names pass, since timm loads a network from wherever a name with a colon (`hf-hub:`,
# `local-dir:`) points.
_PLAIN_NAME = re.compile(r"[A-Za-z][\w.-]{0,99}", re.ASCII)
_MAX_SIZE = 8192
_SPARE_PARAMETERS = 200e6  # This allows for parts that are built and dropped again, such as VGG's classifier.


def check_inherited(settings: dict[str, Any], folder: Path) -> None:
    for name, value in settings.items():
        is_name = isinstance(value, str) and _PLAIN_NAME.fullmatch(value)
        is_size = isinstance(value, int | float) and abs(value) <= _MAX_SIZE
        if not (value is None or is_name or is_size):
            raise LeafgaugeError(
                f"{folder / CONFIG_FILE} sets {name} to {value!r:.80}, which is no plain name or sound size. "
                f"If you trust it, give it yourself with --set {name}=VALUE."
            )


@contextmanager
def no_larger_than_weights(folder: Path) -> Iterator[None]:
    """Stop building a network once it is far larger than the folder's weights, before memory runs out."""
    if not (weights := folder / WEIGHTS_FILE).is_file():
        raise LeafgaugeError(f"{folder} has no {WEIGHTS_FILE}, so training can't start from it.")
    room = weights.stat().st_size + _SPARE_PARAMETERS

    def count(module: nn.Module, name: str, parameter: nn.Parameter) -> None:
        nonlocal room
        if (room := room - parameter.numel()) < 0:
            raise LeafgaugeError(f"The settings of {folder} ask for a far larger network than its weights.")

    hook = nn.modules.module.register_module_parameter_registration_hook(count)
    try:
        yield
    except (AssertionError, LookupError, RuntimeError, TypeError, ValueError) as error:
        # torch and timm raise these for senseless settings.
        reason = first_line(error)
        raise LeafgaugeError(f"The settings of {folder} describe no network ({reason}).") from None
    finally:
        hook.remove()
