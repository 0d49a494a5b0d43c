# The image of compose.yaml's head, workers and viewer. Sandboxes have images of their own.
ARG BASE=python:3.11-slim-bookworm
FROM ${BASE}
RUN python3 -c "import ensurepip" || (apt-get update && apt-get install -y --no-install-recommends python3-venv)
COPY constraints.txt /src/
RUN python3 -m venv /opt/lab && /opt/lab/bin/pip install --no-cache-dir --constraint /src/constraints.txt uv
COPY . /src
RUN /opt/lab/bin/uv pip install --no-cache --python /opt/lab/bin/python --compile-bytecode --constraint /src/constraints.txt /src
ENV PATH=/opt/lab/bin:$PATH
WORKDIR /study
