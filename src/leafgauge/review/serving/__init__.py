"""Serving the page on this computer, and who may open it."""
