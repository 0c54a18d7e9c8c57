# Build from the repository's root: docker build --file infra/Dockerfile .
FROM python:3.11-slim
RUN apt-get update && apt-get install --yes --no-install-recommends git && rm -rf /var/lib/apt/lists/*
COPY pyproject.toml README.md LICENSE /src/
COPY hemelake /src/hemelake
RUN pip install --no-cache-dir '/src[cluster]' boto3 psycopg2-binary \
    && useradd --create-home hemelake && install --directory --owner hemelake /data
USER hemelake
WORKDIR /data
ENV HEMELAKE_LAKE=/data/lake DO_NOT_TRACK=1 PREFECT_SERVER_ANALYTICS_ENABLED=false
CMD ["hemelake", "schedule"]
