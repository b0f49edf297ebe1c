"""Settings for a server that soon gives up on silent clients."""

from booktags.serving import connections
from booktags.settings import *  # noqa: F403

connections.SECONDS_OF_SILENCE = 1
