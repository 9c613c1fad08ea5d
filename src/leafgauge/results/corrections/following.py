"""Keeping each review with its photo's content, whatever the photo is called today."""

from collections.abc import Callable, Iterable, Mapping

from leafgauge.results.corrections.record import State
from leafgauge.results.corrections.store import Corrections


def follow_photos(
    corrections: Corrections,
    digest_of: Callable[[str], str | None],
    takers: Iterable[str],
    renamed: Mapping[str, str],
) -> None:
    """Harmless to repeat. Only `takers` may gain a review, so that none passes to a twin that stayed."""
    states = corrections.states()
    astray = {name: state for name, state in states.items() if state.digest not in (None, digest_of(name))}
    if not astray:
        return
    free: dict[str | None, list[str]] = {}
    for name in takers:
        if name in astray or name not in states:
            free.setdefault(digest_of(name), []).append(name)
    targets = {}
    for name in sorted(astray, key=lambda name: name not in renamed):
        if twins := free.get(astray[name].digest):
            targets[name] = twins.pop(twins.index(renamed[name]) if renamed.get(name) in twins else 0)
    wanted = set(targets.values())
    for name, state in astray.items():
        # A mask may still fit a photo that was only saved again. Nothing tells that of an exclusion.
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
