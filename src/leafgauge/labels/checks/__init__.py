"""Checks of a labelled set before it is used."""
