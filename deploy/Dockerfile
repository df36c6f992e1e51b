# From the repository's root: docker build -f deploy/Dockerfile -t streamminer:0.1.0 .
FROM python:3.11-slim AS build
COPY pyproject.toml README.md /source/
COPY streamminer /source/streamminer
RUN python -m venv /opt/streamminer \
    && /opt/streamminer/bin/pip install --no-cache-dir "/source[dask]"

FROM python:3.11-slim
COPY --from=build /opt/streamminer /opt/streamminer
RUN useradd --uid 10001 --user-group --create-home --home-dir /var/lib/streamminer streamminer
# Kernels are compiled for the processor that runs them, so on first use, and kept on the volume.
ENV PATH=/opt/streamminer/bin:$PATH STREAMMINER_CACHE_DIR=/var/lib/streamminer/cache
USER 10001:10001
WORKDIR /var/lib/streamminer
VOLUME /var/lib/streamminer
EXPOSE 8080
CMD ["streamminer", "run", "--config", "/etc/streamminer/streamminer.toml"]
