"""A trained swift network, loaded to teach another or to label photos."""

from pathlib import Path

from leafgauge.core.errors import LeafgaugeError
from leafgauge.methods.swift.method import Swift
from leafgauge.training.hardware import Hardware
from leafgauge.training.sources import built, continue_from, method_settings, read_source

ONLY_SWIFT = "--teacher takes a swift model, and teaches only swift."


def load_teacher(model: str | Path, hardware: Hardware) -> Swift:
    source = read_source(model)
    if source.method != "swift" or source.classes is None:
        raise LeafgaugeError(ONLY_SWIFT)
    teacher = built(Swift, source.classes, method_settings("swift", {}, source), source).eval()
    continue_from(teacher, source)
    hardware.adopt(teacher)
    return teacher
