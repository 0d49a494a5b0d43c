# The image of compose.yaml's head, workers and viewer. Sandboxes have images of their own.
ARG BASE=python:3.11-slim-bookworm
FROM ${BASE}
RUN python3 -c "import ensurepip" || (apt-get update && apt-get install -y --no-install-recommends python3-venv)
COPY constraints.txt /src/
RUN python3 -m venv /opt/lab && /opt/lab/bin/pip install --no-cache-dir --constraint /src/constraints.txt uv
COPY . /src
RUN /opt/lab/bin/uv pip install --no-cache --python /opt/lab/bin/python --compile-bytecode --constraint /src/constraints.txt /src
# Unless this file is in its home, Ray asks the cloud metadata addresses who hosts it, even with reports off.
RUN mkdir -p /home/lab && echo '{}' > /home/lab/ray_bootstrap_config.yaml
ENV PATH=/opt/lab/bin:$PATH HOME=/home/lab RAY_USAGE_STATS_ENABLED=0 RAY_AUTH_MODE=token
WORKDIR /study
