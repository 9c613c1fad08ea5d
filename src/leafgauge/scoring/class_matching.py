"""Which of the labels' classes a model can be scored on."""

from dataclasses import dataclass
from functools import cached_property

from leafgauge.core.class_names import class_key
from leafgauge.core.classes import Classes


@dataclass(frozen=True)
class ClassMatch:
    labelled: Classes
    predicted: Classes

    @cached_property
    def predicted_ids(self) -> dict[int, int]:
        """The predicted index of each labelled class that both sides name. The background is left out."""
        ids = {class_key(name): index for index, name in enumerate(self.predicted.names) if index}
        keys = enumerate(map(class_key, self.labelled.names))
        return {index: ids[key] for index, key in keys if key in ids}

    @cached_property
    def shared_names(self) -> dict[str, str]:
        """The labels' spelling of each predicted class, or its own name if the labels lack it."""
        respelt = {self.predicted.names[b]: self.labelled.names[a] for a, b in self.predicted_ids.items()}
        return {name: respelt.get(name, name) for name in self.predicted.names}

    @cached_property
    def diseases(self) -> list[str]:
        """The labels' diseases, then those that only the predictions have."""
        predicted = (self.shared_names[name] for name in self.predicted.diseases)
        return list(dict.fromkeys([*self.labelled.diseases, *predicted]))

    @property
    def leaf_gap(self) -> str | None:
        """The reason why nothing that needs the leaf's area can be scored, or None if it can."""
        if not self.labelled.has_leaf:
            return "the labels have no leaf class"
        return None if self.predicted.has_leaf else unknown(["leaf"])


def unknown(names: list[str]) -> str:
    return f"the predictions have no class named {' or '.join(names)}"
