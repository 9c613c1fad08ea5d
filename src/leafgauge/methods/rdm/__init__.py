"""RDM: a classifier picks the diseased tiles, and a co-saliency network outlines them group by group.

Anwar and colleagues, AgriEngineering 2025, doi:10.3390/agriengineering7020023.
"""
