# The OpenTelemetry Collector of compose.yaml: OTLP in, and on to Jaeger.
receivers:
  otlp:
    protocols:
      # Every address of its own container. compose.yaml says who can reach it.
      http:
        endpoint: 0.0.0.0:4318

processors:
  batch:

exporters:
  otlphttp/jaeger:
    endpoint: http://jaeger:4318

service:
  telemetry:
    metrics:
      level: none
  pipelines:
    traces:
      receivers: [otlp]
      processors: [batch]
      exporters: [otlphttp/jaeger]
