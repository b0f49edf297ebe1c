FROM debian:bookworm-slim AS base
# The user's number is fixed, because volumes and mounted folders belong to it.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates python3 redis-server tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --system --gid 999 booktags \
    && useradd --system --uid 999 --gid 999 --home-dir /data booktags \
    && install -d -o booktags -g booktags -m 700 /data

FROM base AS build
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-venv \
    && python3 -m venv /uv \
    && /uv/bin/pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/app UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
WORKDIR /source
# The dependencies come first, so that a change to the code does not install them again.
COPY pyproject.toml uv.lock ./
RUN /uv/bin/uv sync --frozen --no-dev --no-install-project
COPY . .
RUN /uv/bin/uv sync --frozen --no-dev --no-editable

FROM base
COPY --from=build /app /app
ENV PATH=/app/bin:$PATH BOOKTAGS_DATA_DIR=/data
USER booktags
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=5m CMD no_proxy=localhost python -c "import urllib.request as r; r.urlopen('http://localhost:8000/healthz')"
ENTRYPOINT ["booktags"]
CMD ["serve", "--bind", "0.0.0.0:8000"]
