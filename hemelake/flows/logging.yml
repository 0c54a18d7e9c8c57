# Prefect's logs go to its server alone. The terminal gets hemelake's own messages.
version: 1
disable_existing_loggers: false
formatters:
  simple: {format: "%(message)s"}
handlers:
  api: {class: prefect.logging.handlers.APILogHandler}
  none: {class: logging.NullHandler}
loggers:
  prefect: {level: INFO, handlers: [none], propagate: false}
  prefect.flow_runs: {handlers: [api]}
  prefect.task_runs: {handlers: [api]}
