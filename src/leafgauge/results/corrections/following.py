"""Keeping each review with its photo's content, whatever the photo is called today."""

from collections.abc import Callable, Iterable, Mapping

from leafgauge.results.corrections.record import State
from leafgauge.results.corrections.store import Corrections


def follow_photos(
    corrections: Corrections,
    digest_of: Callable[[str], str | None],
    candidates: Iterable[str],
    renamed: Mapping[str, str],
) -> None:
    """Move each review whose photo has another name now. It is safe to repeat this after a kill.

    Only `candidates` may gain a review, so that a deleted copy's exclusion does not pass to the original.
    """
    states = corrections.states()
    displaced = {name: state for name, state in states.items() if state.digest not in (None, digest_of(name))}
    if not displaced:
        return
    free: dict[str | None, list[str]] = {}
    for name in candidates:
        if name in displaced or name not in states:
            free.setdefault(digest_of(name), []).append(name)
    targets = {}
    for name in sorted(displaced, key=lambda name: name not in renamed):
        if copies := free.get(displaced[name].digest):
            targets[name] = copies.pop(copies.index(renamed[name]) if renamed.get(name) in copies else 0)
    wanted = set(targets.values())
    for name, state in displaced.items():
        # A mask stays, as it may fit a photo that was only saved again. An exclusion can't be checked so.
        if name in wanted or (digest_of(name) and not state.mask):
            aside = set_aside(corrections, name, state)
            if name in targets:
                targets[aside] = targets.pop(name)
    for name, target in targets.items():
        corrections.rename(name, target)


def set_aside(corrections: Corrections, name: str, state: State) -> str:
    """Free a name for another photo's review. Returns the name under which this one is kept."""
    corrections.rename(name, aside := f"{name} (earlier {state.revision})")
    return aside
