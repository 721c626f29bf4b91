# Two servers behind Caddy, with PostgreSQL, Redis, workers and beat. See docs/operations.md.
# It reads HEARTWOOD_HOST, POSTGRES_PASSWORD and, for the judge, TYPESAFE_API_KEY from .env.

x-environment: &environment
  DATABASE_URL: postgresql://heartwood:${POSTGRES_PASSWORD:?Set it in .env}@postgres/heartwood
  REDIS_URL: redis://redis
  HEARTWOOD_PUBLIC_URL: https://${HEARTWOOD_HOST:?Set it in .env}
  # Only the proxy publishes a port, so every request comes through it.
  HEARTWOOD_TRUSTED_PROXIES: "*"
  # The servers have no way out to fetch a client's document, so OAuth clients register instead.
  HEARTWOOD_OAUTH_CLIENT_HOSTS: "off"

x-heartwood: &heartwood
  build: .
  environment: *environment
  volumes: [data:/data]
  networks: [inside]
  restart: unless-stopped
  stop_grace_period: 45s
  # A server migrates the database before it reports itself healthy.
  depends_on:
    server: {condition: service_healthy}

services:
  proxy:
    image: caddy:2
    command: caddy reverse-proxy --from ${HEARTWOOD_HOST} --to server:8000 --disable-redirects
    ports: ["443:443"]
    volumes: [certificates:/data]
    networks: [inside, outside]
    restart: unless-stopped

  server:
    <<: *heartwood
    deploy: {replicas: 2}
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 60s

  worker:
    <<: *heartwood
    command: celery --app=heartwood worker

  # The only part of Heartwood with the key, or with a way out.
  judge-worker:
    <<: *heartwood
    command: celery --app=heartwood worker --queues=judge --concurrency=16
    environment:
      <<: *environment
      TYPESAFE_API_KEY: ${TYPESAFE_API_KEY:-}
    volumes: []
    networks: [inside, outside]

  beat:
    <<: *heartwood
    command: celery --app=heartwood beat

  postgres:
    image: postgres:17
    command: postgres -c max_connections=200
    environment:
      POSTGRES_USER: heartwood
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql/data]
    networks: [inside]
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=heartwood]
      interval: 5s

  # It carries only wake-ups, so it keeps nothing on disk.
  redis:
    image: redis:8
    command: redis-server --save ""
    networks: [inside]
    restart: unless-stopped

networks:
  inside: {internal: true}
  outside:

volumes:
  certificates:
  data:
  postgres:
