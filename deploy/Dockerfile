# Two images, built from the repository's root: `--target server` and `--target worker`.
FROM python:3.11-slim-bookworm AS base
ENV PATH=/opt/arena/bin:$PATH PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1

FROM base AS build-server
RUN apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev
RUN python -m venv /opt/arena
WORKDIR /source
COPY . .
RUN pip wheel --no-deps --wheel-dir dist .
RUN pip install --constraint constraints.txt dist/*.whl

FROM build-server AS build-worker
# The CPU build first, or the extra would bring several gigabytes of CUDA.
RUN pip install --constraint constraints.txt --index-url https://download.pytorch.org/whl/cpu torch
RUN pip install --constraint constraints.txt "$(echo dist/*.whl)[train]"

FROM base AS runtime
RUN useradd --uid 10001 --create-home arena
USER 10001
WORKDIR /home/arena

FROM runtime AS worker
COPY --from=build-worker /opt/arena /opt/arena
CMD ["lost-cities", "worker"]

FROM runtime AS server
COPY --from=build-server /opt/arena /opt/arena
ENV LOST_CITIES_LISTEN=0.0.0.0:50051 LOST_CITIES_WEB=0.0.0.0:8080
EXPOSE 50051 8080
CMD ["lost-cities", "serve"]
