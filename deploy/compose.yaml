# A curator and two analysts: `docker compose up` in this folder. docs/deploy.md has the settings.
name: privsq

x-locked-down: &locked-down
  image: privsq:local
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: ["/tmp", "/work:uid=7373,gid=7373"]

x-analyst: &analyst
  <<: *locked-down
  depends_on:
    curator: {condition: service_healthy}
  healthcheck: {disable: true}
  environment:
    PRIVSQ_PROFILE: /profile/profile.json
    PRIVSQ_SERVER: curator:7373

services:
  curator:
    <<: *locked-down
    pull_policy: build
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args:
        BASE_IMAGE: ${BASE_IMAGE:-debian:12-slim}
    command: [curator.sh, alice, bob]
    environment:
      PRIVSQ_DATA: ${PRIVSQ_DATA:-}
      PRIVSQ_EPSILON: ${PRIVSQ_EPSILON:-3}
      PRIVSQ_INIT_FLAGS: ${PRIVSQ_INIT_FLAGS:-}
      PRIVSQ_LISTEN: 0.0.0.0:7373
    volumes:
      - curator:/var/lib/privsq
      - alice:/profiles/alice
      - bob:/profiles/bob
      - type: bind
        source: ${PRIVSQ_DATA:-/dev/null}
        target: /input/data
        read_only: true
        bind: {create_host_path: false}

  # Each analyst has one profile, and never the curator's volume.
  alice:
    <<: *analyst
    command: [analyst.sh, query, learn]
    volumes: ["alice:/profile:ro"]

  bob:
    <<: *analyst
    command: [analyst.sh, release, exhaust]
    volumes: ["bob:/profile:ro"]

volumes:
  curator:
  alice:
  bob:
