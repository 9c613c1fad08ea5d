"""Outlines of the things under given points, by Segment Anything 2, for model-labelled masks."""

import cv2
import numpy as np
import torch
from transformers import Sam2Config, Sam2Model

from leafgauge.methods.base import normalised

REPOSITORY = "facebook/sam2.1-hiera-tiny"


class Outliner:
    def __init__(self, side=512):
        """Load the network for `side` pixels.

        Less than its usual 1024 is far quicker, and enough for leaves.
        """
        config = Sam2Config.from_pretrained(REPOSITORY)
        config.prompt_encoder_config.image_size = side
        config.vision_config.backbone_feature_sizes = [[side // stride] * 2 for stride in (4, 8, 16)]
        self.network, self.side = Sam2Model.from_pretrained(REPOSITORY, config=config).eval(), side

    @torch.no_grad()
    def __call__(self, photo, *prompt_sets):
        """Outline each set of prompts.

        A set is (n, points, 2) in photo pixels, and gives (n, 3, height, width) masks with their scores.
        """
        height, width = photo.shape[:2]
        square = cv2.resize(photo, (self.side, self.side), interpolation=cv2.INTER_AREA)
        features = self.network.get_image_embeddings(normalised(torch.from_numpy(square)[None]))
        answers = []
        for prompts in prompt_sets:
            points = torch.tensor(np.array(prompts) / (width, height) * self.side, dtype=torch.float32)[None]
            found = self.network(
                image_embeddings=features,
                input_points=points,
                input_labels=torch.ones(points.shape[:3], dtype=torch.long),
            )
            logits = found.pred_masks[0].flatten(0, 1).numpy()
            masks = np.stack([cv2.resize(plane, (width, height)) > 0 for plane in logits])
            answers.append((masks.reshape(-1, 3, height, width), found.iou_scores[0].numpy()))
        return answers
