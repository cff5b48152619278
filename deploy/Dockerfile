# From the repository's root: docker build --file deploy/Dockerfile --tag slipway .
ARG NODE_IMAGE=node:20-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build

FROM mambaorg/micromamba:2 AS programs
RUN micromamba create --yes --prefix /tmp/programs --override-channels --channel conda-forge kustomize=5.8.1 kubernetes-helm=4.2.0 opa=1.17.0

FROM ${NODE_IMAGE}
# ssh-keygen signs commits, and tini reaps what git leaves behind.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates git openssh-client tini \
  && rm -rf /var/lib/apt/lists/*
COPY --from=programs /tmp/programs/bin/kustomize /tmp/programs/bin/helm /tmp/programs/bin/opa /usr/local/bin/
WORKDIR /opt/slipway
COPY --from=build /source/package.json /source/LICENSE ./
COPY --from=build /source/crd crd
COPY --from=build /source/schemas schemas
COPY --from=build /source/deploy/chart/roles.yaml deploy/chart/
COPY --from=build /source/dist dist
# Nothing is written outside /tmp.
ENV HOME=/tmp SLIPWAY_CACHE_DIR=/tmp/cache
# Any other user works too, such as the one that OpenShift assigns.
USER 1000:1000
EXPOSE 3000
ENTRYPOINT ["tini", "--", "node", "/opt/slipway/dist/cli/main.js"]
CMD ["serve"]
