# Copy .env.example to .env, fill it in, and run `docker compose up --detach --build`.
name: vendler

x-vendler: &vendler
  build:
    context: .
    args:
      EXTRAS: ${VENDLER_EXTRAS:-}
      PARSERS: ${VENDLER_PARSERS:-}
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgresql://vendler:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/vendler
    OPENAI_API_KEY: "${OPENAI_API_KEY:-}"
    OPENAI_BASE_URL: "${OPENAI_BASE_URL:-}"
    REDIS_URL: redis://redis:6379/0
    VENDLER_DATA: /data
    VENDLER_URL: ${VENDLER_URL:?set it in .env}
  volumes:
    - data:/data
    - backups:/backups
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy
  init: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  restart: unless-stopped

x-worker-health: &worker-health
  interval: 60s
  timeout: 30s
  start_period: 60s

services:
  web:
    <<: *vendler
    command: vendler serve --host 0.0.0.0 --port 8000 --workers ${VENDLER_WEB_WORKERS:-2}
    ports:
      - ${VENDLER_PUBLISH:-127.0.0.1:8000}:8000
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import *; build_opener(ProxyHandler({})).open('http://127.0.0.1:8000/health/')"]
      interval: 10s
      timeout: 15s
      start_period: 30s

  # Short jobs: the quality loop, payments, the periodic tick.
  worker:
    <<: *vendler
    command: celery -A vendler.celery worker --queues default --concurrency 2 --hostname default@%h --without-mingle --without-gossip
    # A worker that is told to stop finishes its jobs first. Docker's default would kill it after 10 seconds.
    stop_grace_period: 2m
    healthcheck:
      <<: *worker-health
      test: celery -A vendler.celery inspect ping --timeout 10 --destination default@$$HOSTNAME

  # Imports, exports and statistics, which must not hold up the short jobs.
  bulk:
    <<: *vendler
    command: celery -A vendler.celery worker --queues bulk --concurrency 2 --hostname bulk@%h --without-mingle --without-gossip
    stop_grace_period: 10m
    healthcheck:
      <<: *worker-health
      test: celery -A vendler.celery inspect ping --timeout 10 --destination bulk@$$HOSTNAME

  # Past 500 MB, its process is replaced after the job, which frees a model's memory.
  training:
    <<: *vendler
    command: celery -A vendler.celery worker --queues training --concurrency 1 --max-memory-per-child 500000 --hostname training@%h --without-mingle --without-gossip
    stop_grace_period: 10m
    healthcheck:
      <<: *worker-health
      test: celery -A vendler.celery inspect ping --timeout 10 --destination training@$$HOSTNAME

  beat:
    <<: *vendler
    command: celery -A vendler.celery beat

  migrate:
    <<: *vendler
    command: vendler migrate
    depends_on:
      postgres:
        condition: service_healthy
    restart: "no"

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: vendler
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    shm_size: 256mb
    healthcheck:
      # Over TCP: the server that sets up a new volume listens on its socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, vendler]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

  redis:
    image: redis:7
    command: redis-server --port 6379 --appendonly yes
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD, redis-cli, -p, "6379", ping]
      interval: 5s
    restart: unless-stopped

volumes:
  data:
  backups:
  postgres:
  redis:
