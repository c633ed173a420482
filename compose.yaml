# The volume starts empty. If init stored a sign-in or your own endpoint, copy those in first:
#   tar -C data -c pi | docker compose run --rm -T --entrypoint tar bot -x -C /app/data
# The bot alone, on SQLite:       docker compose up -d
# With the browser console:       docker compose --profile console up -d; docker compose logs console
# With Postgres and two workers:  docker compose --profile workers up -d
# The last needs these in .env. See docs/operations.md.
#   POSTGRES_PASSWORD=<letters and digits>
#   DATABASE_URL=postgres://roundtable:<that password>@postgres/roundtable

x-roundtable: &roundtable
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 15s
  # For a real shell, in the bot's own sandbox. See docs/operations.md.
  # security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
  env_file: .env
  environment:
    # For the image's health check, whatever .env says. No port is published.
    HTTP_PORT: "8080"
    # A port that you publish for triggers does not reach the container's loopback.
    HTTP_HOST: 0.0.0.0
  volumes:
    - ./roundtable.config.ts:/app/roundtable.config.ts:ro
    # The workspace, skills, attachments and logins, which every process must share.
    - data:/app/data
  depends_on:
    postgres:
      condition: service_healthy
      required: false

services:
  bot:
    <<: *roundtable

  worker:
    <<: *roundtable
    profiles: [workers]
    command: worker
    deploy:
      replicas: 2

  console:
    <<: *roundtable
    profiles: [console]
    command: console --host 0.0.0.0
    ports:
      - 127.0.0.1:7450:7450
    # The image's check asks for the bot's port.
    healthcheck:
      disable: true

  postgres:
    profiles: [workers]
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: roundtable
      # There is no default: the image refuses to start without a password.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username roundtable
      interval: 5s
      start_period: 60s

volumes:
  data:
  postgres:
