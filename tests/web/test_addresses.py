from urllib.parse import urlencode

from hypothesis import given
from hypothesis import strategies as st

from library.web.addresses import with_parameters

TEXTS = st.text(st.characters(max_codepoint=127), min_size=1) | st.text(min_size=1)


@given(st.dictionaries(TEXTS, TEXTS, min_size=1))
def test_parameters_are_quoted_as_the_standard_library_does(parameters):
    assert with_parameters("/", **parameters) == f"/?{urlencode(parameters, safe=':')}"
