"""Ratings out of 1, 10, 20 or 100, as stars out of 5."""

import re
from collections import Counter

SCALES = (1, 5, 10, 20, 100)
_SCORE = re.compile(r"(\d{1,3}(?:[.,]\d+| ?½)?) ?(?:(%)|/ ?(5|10|20|100))?")
_IN_A_HEADER = re.compile(r"(?:/|\b[01] ?(?:-|–|to)|\b(?:of|sur|von|de|su|из)) ?(5|10|20|100)\b|%")


def is_score(cell: str) -> bool:
    """Whether a cell is a number that some scale holds, or names its own, as "15/20" does."""
    return bool((match := _SCORE.fullmatch(cell)) and _number(match) <= SCALES[-1])


def smallest_for(cell: str) -> int:
    """The smallest scale that holds a bare number. Anything else, and the 0 of "not rated", gives 0."""
    match = _SCORE.fullmatch(cell)
    number = _number(match) if match and match.lastindex == 1 else 0
    if number in (0.5, 1):  # These are stars. Other fractions are how a workbook stores percentages.
        return 5
    return next((scale for scale in SCALES if 0 < number <= scale), 0)


def detected(header: str, needed: Counter[int]) -> int:
    """A column's scale, from its header or from how many of its numbers need each. A slip such as 44 changes none."""
    if match := _IN_A_HEADER.search(header.lower()):
        return int(match[1] or 100)
    rated = sum(needed[scale] for scale in SCALES)
    if needed[100] > max(1, rated / 3):
        return 100
    if needed[20] > max(1, rated / 10):
        return 20
    if needed[10] > rated / 20:
        return 10
    return 1 if needed[1] > rated / 2 else 5


def out_of_five(cell: str, scale: int) -> str:
    """Respells a score. What is no score, or is beyond its scale, stays for the rating's rule to read or report."""
    if match := _SCORE.fullmatch(cell):
        scale = 100 if match[2] else int(match[3] or scale)
        if _number(match) <= scale:
            return f"{_number(match) * 5 / scale:.2f}"
    return cell


def _number(match: re.Match[str]) -> float:
    return float(re.sub(" ?½", ".5", match[1]).replace(",", "."))
