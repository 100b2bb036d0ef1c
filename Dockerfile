# The command line as an image: a coordinator by default, or `relay` or `fleet` as the command. docs/servers/deploying.md has the rest.
FROM node:22-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
WORKDIR /app
COPY --from=build /app/package.json /app/LICENSE /app/THIRD-PARTY-NOTICES.md ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN install -d -o node -g node /data
USER node
VOLUME /data
ENV NODE_ENV=production LOCKSTRIDE_PORT=7350 LOCKSTRIDE_DATA_DIR=/data LOCKSTRIDE_LOG_FORMAT=json
EXPOSE 7350/tcp 7350/udp
HEALTHCHECK --interval=10s --timeout=5s --start-period=20s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:' + process.env.LOCKSTRIDE_PORT + '/healthz').then((it) => process.exit(it.ok ? 0 : 1))"]
ENTRYPOINT ["node", "dist/cli.js"]
CMD ["coordinator"]
