FROM node:24-slim AS build
WORKDIR /opt/errand
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-slim
COPY --from=build /opt/errand/node_modules /opt/errand/node_modules
COPY --from=build /opt/errand/package.json /opt/errand/LICENSE /opt/errand/
COPY --from=build /opt/errand/dist /opt/errand/dist
RUN ln -s /opt/errand/dist/src/cli/bin.js /usr/local/bin/errand \
 && install -d -o node -g node -m 700 /var/lib/errand/data

# A container's loopback cannot be published. Publish this port on the host's loopback only.
ENV NODE_ENV=production WEB_HOST=0.0.0.0 WEB_PORT=3000
EXPOSE 3000
WORKDIR /var/lib/errand
VOLUME /var/lib/errand/data
# The image's `node` user, by number so that an orchestrator can tell that it is not root.
USER 1000:1000

HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.WEB_PORT}/healthz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["errand"]
CMD ["start"]
