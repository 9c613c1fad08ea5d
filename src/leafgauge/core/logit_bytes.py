"""Logits as bytes, with 0 at 127.5. At a photo's resolution they take a quarter of the memory of floats."""

import math

import cv2
import numpy as np

STEPS_A_LOGIT = 12
ZERO = 127.5
LOGIT_OF_BYTE = (np.arange(256, dtype=np.float32) - ZERO) / STEPS_A_LOGIT


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


def as_bytes(logits: np.ndarray) -> np.ndarray:
    return cv2.addWeighted(logits, STEPS_A_LOGIT, logits, 0, ZERO, dtype=cv2.CV_8U)
