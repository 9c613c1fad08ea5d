"""A project's photos, and measuring them from the page."""
