# The sandbox needs three options from the container runtime: see compose.yml.

FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=""
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X sluice/app.version=${VERSION}" -o /out/sluice .

FROM node:24-bookworm-slim AS agents
COPY --from=build /out/sluice /usr/local/bin/sluice
ARG AGENTS="claude codex gemini opencode"
# hadolint ignore=SC2086
RUN SLUICE_AGENTS_DIR=/opt/sluice/agents sluice agents install ${AGENTS}

# Tasks see this image's /usr, so add your projects' toolchains in an image built on it.
FROM node:24-bookworm-slim
# Agents' own tools need bash, curl, pgrep and rg.
# Debian keeps only a package's latest version, so a pin would soon break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends bash bubblewrap ca-certificates curl git git-lfs procps redis-server ripgrep tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/sluice --shell /usr/sbin/nologin sluice \
    && install -d -m 0700 -o sluice -g sluice /var/lib/sluice
COPY --from=agents /opt/sluice/agents /opt/sluice/agents
COPY --from=build /out/sluice /usr/local/bin/sluice

ENV SLUICE_DATA_DIR=/var/lib/sluice \
    SLUICE_AGENTS_DIR=/opt/sluice/agents \
    SLUICE_LISTEN=0.0.0.0:3000
USER 10001:10001
VOLUME /var/lib/sluice
EXPOSE 3000
HEALTHCHECK CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:3000/healthz"]
# tini reaps what git and Redis leave behind.
ENTRYPOINT ["tini", "--", "sluice"]
CMD ["serve"]
