"""How a learning rate follows the share of a run that is spent."""

_WARM_UP = 0.04


def warm_up_and_decay(progress: float) -> float:
    return max(0.01, min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP)))
