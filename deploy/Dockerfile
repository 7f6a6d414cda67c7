# Build from the project's root: docker build -f deploy/Dockerfile -t privsq .
ARG BASE_IMAGE=debian:12-slim

FROM ${BASE_IMAGE} AS build
COPY . /src/privsq
RUN /src/privsq/run package deb

FROM ${BASE_IMAGE}
COPY --from=build /src/privsq/dist/*.deb /tmp/
RUN useradd --system --uid 7373 --user-group --home-dir /var/lib/privsq privsq \
 && apt-get update \
 && apt-get install -y --no-install-recommends /tmp/*.deb \
 && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
 && install -d -o privsq -g privsq -m 0700 /var/lib/privsq /profiles/alice /profiles/bob /profile /work
COPY deploy/curator.sh deploy/analyst.sh /usr/local/bin/
USER 7373:7373
WORKDIR /work
EXPOSE 7373
HEALTHCHECK --interval=5s --timeout=5s --start-period=5m CMD ["privsqd", "health", "/var/lib/privsq/curator"]
CMD ["privsqd", "serve", "/var/lib/privsq/curator", "--listen", "0.0.0.0:7373"]
