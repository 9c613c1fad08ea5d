"""Keeping users' text from being run as a formula when a CSV file is opened."""


def _is_formula(text: str) -> bool:
    # Looking past apostrophes keeps the escape reversible for text that starts with one.
    return text.lstrip("' \n").startswith(("=", "+", "-", "@", "\t", "\r"))


def escape_cell(text: str) -> str:
    return f"'{text}" if _is_formula(text) else text


def unescape_cell(cell: str) -> str:
    return cell.removeprefix("'") if _is_formula(cell) else cell
