# See docs/operator.md. The two secrets come from the environment or from a .env file.
x-calbc: &calbc
  build: .
  restart: unless-stopped
  init: true
  # Time for uploads and jobs to end. A job that is cut off runs again.
  stop_grace_period: 2m
  # Any further settings.
  env_file:
    - { path: .env, required: false }
  environment:
    CALBC_SECRET_KEY: ${CALBC_SECRET_KEY:?set it to a long random string}
    CALBC_ALLOWED_HOSTS: ${CALBC_ALLOWED_HOSTS:-}
    CALBC_BEHIND_TLS_PROXY: ${CALBC_BEHIND_TLS_PROXY:-false}
    CALBC_EMAIL_URL: ${CALBC_EMAIL_URL:-}
    CALBC_EMAIL_FROM: ${CALBC_EMAIL_FROM:-}
    CALBC_SITE_URL: ${CALBC_SITE_URL:-}
    DATABASE_URL: ${DATABASE_URL:-postgres://calbc@postgres/calbc}
    # Apart from the URL, so that the password needs no escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a long random string}
    CELERY_BROKER_URL: ${CELERY_BROKER_URL:-redis://redis:6379/0}
    # With neither of the two, the files lie in the data volume.
    CALBC_STORAGE_URL: ${CALBC_STORAGE_URL:-${CALBC_STORAGE_DIR:+/storage}}
    # Refuses a storage folder that would vanish with the container.
    CALBC_IN_CONTAINER: "true"
    AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:-}
    AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:-}
  volumes:
    - data:/data
    # A mount cannot be optional, so without a folder this is the data volume again, unused.
    - ${CALBC_STORAGE_DIR:-data}:/storage
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

services:
  migrate:
    <<: *calbc
    command: calbc manage migrate
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *calbc
    command: gunicorn --config python:calbc.web_server --bind 0.0.0.0:8000 --graceful-timeout 110
    ports:
      - 127.0.0.1:${CALBC_PORT:-8000}:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]

  short-worker:
    <<: *calbc
    command: celery --app calbc.celery worker --pool solo --queues short
    healthcheck:
      test: [CMD, calbc, manage, alive, short]

  medium-worker:
    <<: *calbc
    command: celery --app calbc.celery worker --pool solo --queues medium
    healthcheck:
      test: [CMD, calbc, manage, alive, medium]

  long-worker:
    <<: *calbc
    command: celery --app calbc.celery worker --pool solo --queues long
    healthcheck:
      test: [CMD, calbc, manage, alive, long]

  scheduler:
    <<: *calbc
    command: calbc manage sweep
    stop_signal: SIGINT
    healthcheck:
      test: [CMD, calbc, manage, alive, scheduler]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: calbc
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a long random string}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, calbc]
      interval: 5s

  # No volume: the scheduler sends lost messages again.
  redis:
    image: redis:7
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  database:
