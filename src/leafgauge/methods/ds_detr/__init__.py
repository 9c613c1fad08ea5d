"""DS-DETR (Wu and colleagues, Agronomy 2022, 12(9), 2023). docs/ds-detr.md maps the paper to these modules.

In shapes: B photos, N queries, T targets, d channels, and a grid of L = h * w cells.
"""
