# A Ray cluster for the lab, with the viewer and a trace UI. docs/cluster.md is its manual.
name: lab

x-lab: &lab
  image: ablation-lab/lab
  build:
    context: .
    args:
      BASE: ${LAB_BASE_IMAGE:-python:3.11-slim-bookworm}
  init: true

x-node: &node
  RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:?set it to a secret, such as the output of openssl rand -hex 32}
  LAB_BASE_IMAGE: ${LAB_BASE_IMAGE:-python:3.11-slim-bookworm}

services:
  # `lab` is run here. With no CPU to give, it gets no episodes and needs no sandbox.
  head:
    <<: *lab
    command: sh -c 'exec lab node $$(hostname) -- --num-cpus=0 --object-store-memory=268435456'
    environment:
      <<: *node
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
    shm_size: 512m
    volumes: [".:/study"]
    healthcheck:
      test: [CMD, python3, -c, "import socket; socket.create_connection(('head', 6379))"]
      interval: 3s
      retries: 40

  worker:
    <<: *lab
    command: sh -c 'exec lab node $$(hostname) --join head:6379 -- --object-store-memory=268435456'
    environment: *node
    shm_size: 512m
    # Workers make sandboxes through the host's Docker. Whoever can use this socket is root on the host.
    volumes: ["${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock"]
    depends_on:
      head: {condition: service_healthy}
    restart: on-failure

  viewer:
    <<: *lab
    command: lab view --host 0.0.0.0 --port 8700 --no-browser
    volumes: ["./traces:/study/traces"]
    ports: ["127.0.0.1:8700:8700"]

  collector:
    image: otel/opentelemetry-collector:0.135.0
    command: --config /etc/collector.yaml
    volumes: ["./traces/collector.yaml:/etc/collector.yaml:ro"]
    ports: ["127.0.0.1:4318:4318"]
    depends_on: [jaeger]

  jaeger:
    image: jaegertracing/jaeger:2.10.0
    ports: ["127.0.0.1:16686:16686"]
