"""Parsing JSON from outside, whose values take up to thirty times the memory of their text."""

import json
import re
from itertools import islice
from typing import Any

from library.errors import InvalidInput

# Room for the API's longest list, of 100,000 ids, and whatever goes with it.
MOST_VALUES = 110_000
# Reads on to the next comma or opening bracket that is outside a string: there is one before each value.
_UP_TO_A_VALUE = re.compile(r'(?:[^",\[{]++|"(?:[^"\\]++|\\.)*+"?)*+.?', re.DOTALL)


def parse(source: str) -> Any:
    """Like `json.loads`, but counts the values before it builds any."""
    if len(source) > MOST_VALUES and any(islice(_UP_TO_A_VALUE.finditer(source), MOST_VALUES, None)):
        raise InvalidInput(f"The JSON has more than {MOST_VALUES:,} values.")
    return json.loads(source)
