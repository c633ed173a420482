# docker build -t roundtable .
# docker run --env-file .env -v ./roundtable.config.ts:/app/roundtable.config.ts:ro -v roundtable:/app/data roundtable

FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
RUN node scripts/build.ts && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
ENV NODE_ENV=production
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
# With package.json beside it, the mounted config can import from "roundtable".
COPY package.json LICENSE ./
COPY bin bin
RUN ln -s /app/bin/roundtable.js /usr/local/bin/roundtable && install -d -o node -g node data
USER node
VOLUME /app/data
ENTRYPOINT ["roundtable"]
CMD ["start"]
