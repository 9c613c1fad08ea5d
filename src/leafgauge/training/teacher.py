"""A trained network, loaded to teach another or to label photos."""

from pathlib import Path

from leafgauge.core.errors import LeafgaugeError
from leafgauge.methods.base import Method
from leafgauge.methods.registry import method_type
from leafgauge.training.hardware import Hardware
from leafgauge.training.starting_point import built, continue_from, method_settings, read_starting_model


def load_teacher(model: str | Path, hardware: Hardware) -> Method:
    source = read_starting_model(model)
    if source.classes is None:
        raise LeafgaugeError(f"{source.folder} is only pre-trained. --teacher takes a trained model.")
    settings = method_settings(source.method, {}, source)
    teacher = built(method_type(source.method), source.classes, settings, source).eval()
    continue_from(teacher, source)
    hardware.adopt(teacher)
    return teacher
