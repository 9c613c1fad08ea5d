"""The networks that DS-DETR is compared with."""
