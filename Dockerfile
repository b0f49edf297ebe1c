FROM python:3.12-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends redis-server \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --create-home --home-dir /data booktags

COPY . /source
RUN pip install --no-cache-dir uv \
    && UV_PROJECT_ENVIRONMENT=/app uv sync --project /source --frozen --no-dev --no-editable --no-cache --compile-bytecode

ENV PATH=/app/bin:$PATH BOOKTAGS_DATA_DIR=/data
USER booktags
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=5m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://localhost:8000/healthz')"]
ENTRYPOINT ["booktags"]
CMD ["serve", "--bind", "0.0.0.0:8000"]
