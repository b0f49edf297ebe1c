import pytest

from library.errors import InvalidInput
from library.fields import parsing


@pytest.mark.parametrize(
    ("read", "typed", "value"),
    [
        *((parsing.integer, typed, 1200) for typed in ("1200", " 1,200", "1.200", "1200.0", "1 200", "１２００")),
        *((parsing.decimal, typed, 2.5) for typed in ("2.5", "2,50")),
        *((read, typed, None) for read in (parsing.integer, parsing.decimal) for typed in ("", "N/A")),
    ],
)
def test_plain_numbers_are_read_however_they_are_spelled(read, typed, value):
    assert read(typed) == value


@pytest.mark.parametrize("typed", ["many", "12.5x", "nan1", "inf", "9" * 5000])
@pytest.mark.parametrize("read", [parsing.integer, parsing.decimal])
def test_other_text_is_refused(read, typed):
    with pytest.raises(InvalidInput, match="number"):
        read(typed)
