# A team's services. Put the three secrets in infra/.env; none has a default. Ports are on loopback only.
name: hemelake

x-hemelake: &hemelake
  build: {context: .., dockerfile: infra/Dockerfile}
  image: hemelake
  restart: unless-stopped
  init: true

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:?set it in infra/.env}
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?set it in infra/.env}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: hemelake
      POSTGRES_DB: mlflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in infra/.env, in letters and digits}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck: {test: [CMD, pg_isready, --host, 127.0.0.1, --username, hemelake], interval: 5s, retries: 20}

  s3:
    image: chrislusf/seaweedfs
    restart: unless-stopped
    command: server -dir=/data -s3 -master.telemetry=false
    environment: *s3-keys
    volumes: [s3:/data]
    ports: [127.0.0.1:8333:8333]

  bucket:
    <<: *hemelake
    restart: on-failure
    command: [python, -c, "import s3fs; s3fs.S3FileSystem(endpoint_url='http://s3:8333').makedirs('hemelake', exist_ok=True)"]
    environment: *s3-keys
    depends_on: [s3]

  mlflow:
    <<: *hemelake
    command: mlflow server --host 0.0.0.0 --port 5000
    env_file: ../mlflow/server.env
    environment:
      <<: *s3-keys
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg2://hemelake:${POSTGRES_PASSWORD}@postgres/mlflow
      MLFLOW_S3_ENDPOINT_URL: http://s3:8333
    ports: [127.0.0.1:5000:5000]
    depends_on:
      postgres: {condition: service_healthy}
      bucket: {condition: service_completed_successfully}

  prefect:
    <<: *hemelake
    command: prefect server start --host 0.0.0.0 --port 4200
    environment:
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://hemelake:${POSTGRES_PASSWORD}@postgres/prefect
      PREFECT_SERVER_UI_API_URL: http://127.0.0.1:4200/api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /tmp/ui
      PREFECT_SERVER_CORS_ALLOWED_ORIGINS: http://localhost:4200
    ports: [127.0.0.1:4200:4200]
    depends_on:
      postgres: {condition: service_healthy}

  dask-scheduler:
    <<: *hemelake
    command: dask scheduler --no-dashboard

  dask-worker:
    <<: *hemelake
    command: dask worker tcp://dask-scheduler:8786 --nthreads 1 --no-dashboard
    deploy: {replicas: 2}
    volumes: [lake:/data]
    depends_on: [dask-scheduler]

  schedule:
    <<: *hemelake
    environment:
      <<: *s3-keys
      HEMELAKE_TRACKING_URI: http://mlflow:5000
      HEMELAKE_PREFECT_API_URL: http://prefect:4200/api
      HEMELAKE_DASK_SCHEDULER: tcp://dask-scheduler:8786
    volumes: [lake:/data]
    depends_on: [mlflow, prefect, dask-worker]

volumes: {lake: {}, postgres: {}, s3: {}}
