# docker build -t roundtable .
# docker run --init --env-file .env -e HTTP_PORT=8080 -v ./roundtable.config.ts:/app/roundtable.config.ts:ro -v roundtable:/app/data roundtable

FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
RUN node scripts/build.ts && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
# The sandbox, and programs for it. The host shell ends commands with procps's pkill.
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates curl git jq procps python3 python3-venv tzdata \
  && rm -rf /var/lib/apt/lists/*
ENV NODE_ENV=production HTTP_PORT=8080
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
# With package.json beside it, the mounted config can import from "roundtable".
COPY package.json LICENSE ./
COPY bin bin
# Agents read the manual.
COPY docs docs
RUN ln -s /app/bin/roundtable.js /usr/local/bin/roundtable && install -d -o node -g node data
USER node
VOLUME /app/data
# The config must take http.port from HTTP_PORT, as the one in this repository does.
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
  CMD node -e 'fetch(`http://127.0.0.1:${process.env.HTTP_PORT}/healthz`).then(({ ok }) => process.exit(ok ? 0 : 1))'
ENTRYPOINT ["roundtable"]
CMD ["start"]
