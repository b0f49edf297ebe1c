import logging
import re

# One-time links, API tokens, and the password of a URL.
_SECRET = re.compile(r"(?<=/setup/)\w+|(?<=/invitation/)\w+|(?<=\bbt_)[\w-]{20,}|(?<=://)[^/\s:]*:[^/\s]*(?=@)")


class SecretFreeFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _SECRET.sub("…", super().format(record))
