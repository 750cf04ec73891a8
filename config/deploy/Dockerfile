# From the top of a checkout: docker build -f config/deploy/Dockerfile -t trawld .
# Debian rather than Alpine, since LevelDB has no prebuilt binary for musl on Arm.
FROM node:22-bookworm-slim AS build
WORKDIR /source
COPY . .
# The package's files, with the dependencies that the lock file names.
RUN npm ci \
  && npm pack --ignore-scripts \
  && tar -xzf trawld-*.tgz \
  && npm prune --omit=dev --ignore-scripts \
  && mv node_modules package/

FROM node:22-bookworm-slim
# git is for the git plugin. tini reaps the children of runners that were killed.
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git tini \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/package /opt/trawld
RUN ln -s /opt/trawld/dist/daemon/cli/main.js /usr/local/bin/trawld \
  && install -D -m 644 /opt/trawld/config/deploy/trawld.yaml /etc/trawld/trawld.yaml \
  && install -d -m 700 -o node -g node /var/lib/trawld

USER node
# trawld finds its configuration here, under `docker exec` too.
WORKDIR /etc/trawld
# In the volume, so that what `trawld setup` fetches outlasts the container.
ENV TRAWLD_SETUP_DIR=/var/lib/trawld/setup
VOLUME /var/lib/trawld
EXPOSE 7700
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:7700/health').then((reply) => process.exit(reply.ok ? 0 : 1))"]
ENTRYPOINT ["tini", "--", "trawld"]
# A published port cannot reach the container's loopback. --json keeps the sign-in link out of the log.
CMD ["serve", "--json", "--host", "0.0.0.0", "--port", "7700"]
