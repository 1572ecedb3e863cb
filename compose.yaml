# POSTGRES_PASSWORD=$(openssl rand -hex 16) docker compose up --build
# Keep that password, for example in .env. The owner's key: docker compose exec api cat /data/api-key
x-ensue: &ensue
  build: .
  restart: unless-stopped
  stop_grace_period: 40s
  volumes: [data:/data] # shared, so that every process has the same secret key
  depends_on: {database: {condition: service_healthy}}
  environment:
    ENSUE_DATABASE_URL: postgresql://ensue:${POSTGRES_PASSWORD:?set a password}@database/ensue
    ENSUE_SMTP_URL: ${ENSUE_SMTP_URL:-}
    ENSUE_URL: ${ENSUE_URL:-}

services:
  api:
    <<: *ensue
    ports: ["127.0.0.1:8420:8420"]
  worker:
    <<: *ensue
    command: [worker, --port, "8420"]
    deploy: {replicas: 2}
  database:
    image: postgres:17
    restart: unless-stopped
    environment: {POSTGRES_USER: ensue, POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?set a password}"}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck: {test: [CMD, pg_isready, --host, 127.0.0.1, --username, ensue], interval: 2s, retries: 30}

volumes:
  data:
  database:
