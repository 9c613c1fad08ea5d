"""A trained swift network, loaded to teach another or to label photos."""

from pathlib import Path

from leafgauge.core.errors import LeafgaugeError
from leafgauge.methods.swift.method import Swift
from leafgauge.methods.swift.settings import SwiftSettings
from leafgauge.training.hardware import Hardware
from leafgauge.training.sources import read_source

ONLY_SWIFT = "--teacher takes a swift model, and teaches only swift."


def load_teacher(model: str | Path, hardware: Hardware) -> Swift:
    source = read_source(model)
    if source.method != "swift" or source.classes is None:
        raise LeafgaugeError(ONLY_SWIFT)
    teacher = Swift(source.classes, SwiftSettings(**source.settings)).eval()
    teacher.load_trained(source.tensors(), source.classes)
    hardware.adopt(teacher)
    return teacher
