# A small cluster on one machine: a TLS proxy, two coordinators, two relays, Valkey and PostgreSQL, and with the profile
# "fleets" two fleets.
# docs/servers/deploying.md says what to put into .env.
name: lockstride

x-lockstride: &lockstride
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  ulimits:
    nofile: 65536

x-environment: &environment
  LOCKSTRIDE_RELAY_SECRET: ${LOCKSTRIDE_RELAY_SECRET:?make one with openssl rand -hex 32}
  LOCKSTRIDE_TRUST_PROXY: "true"
  LOCKSTRIDE_METRICS_PORT: "9464"

x-coordinator: &coordinator
  <<: *lockstride
  depends_on:
    valkey: { condition: service_healthy }
    postgres: { condition: service_healthy }

x-coordinator-environment: &coordinator-environment
  <<: *environment
  LOCKSTRIDE_SECRET: ${LOCKSTRIDE_SECRET:?make one with openssl rand -hex 32}
  LOCKSTRIDE_REDIS: redis://valkey:6379
  LOCKSTRIDE_DATABASE: postgres://lockstride:${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}@postgres/lockstride
  LOCKSTRIDE_NO_RELAY: "true"
  LOCKSTRIDE_FLEET_SECRET: ${LOCKSTRIDE_FLEET_SECRET:-}

x-relay-environment: &relay-environment
  <<: *environment
  LOCKSTRIDE_COORDINATOR: http://proxy:7350

x-fleet: &fleet
  <<: *lockstride
  profiles: [fleets]
  command: [fleet, /app/game/game.ts, --queues, /app/game/queues.json]
  # Longer than a drain.
  stop_grace_period: 630s

x-fleet-environment: &fleet-environment
  LOCKSTRIDE_TRUST_PROXY: "true"
  LOCKSTRIDE_METRICS_PORT: "9464"
  LOCKSTRIDE_COORDINATOR: http://proxy:7350
  LOCKSTRIDE_FLEET_SECRET: ${LOCKSTRIDE_FLEET_SECRET:-}
  LOCKSTRIDE_RESULTS_URL: ${LOCKSTRIDE_RESULTS_URL:-}
  LOCKSTRIDE_RESULTS_SECRET: ${LOCKSTRIDE_RESULTS_SECRET:-}

# TCP goes through the proxy. UDP goes straight to each process, so each has a port number of its own.
services:
  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443", "7351:7351", "7353:7353", "7354:7354", "7355:7355"]
    configs: [{ source: caddyfile, target: /etc/caddy/Caddyfile }]
    volumes: [certificates:/data]

  coordinator-1:
    <<: *coordinator
    environment: { <<: *coordinator-environment, LOCKSTRIDE_PORT: "7350" }
    ports: ["7350:7350/udp"]

  coordinator-2:
    <<: *coordinator
    environment: { <<: *coordinator-environment, LOCKSTRIDE_PORT: "7352" }
    ports: ["7352:7352/udp"]

  relay-1:
    <<: *lockstride
    command: relay
    environment: { <<: *relay-environment, LOCKSTRIDE_PORT: "7351", LOCKSTRIDE_RELAY_URL: "https://${DOMAIN}:7351" }
    ports: ["7351:7351/udp"]

  relay-2:
    <<: *lockstride
    command: relay
    environment: { <<: *relay-environment, LOCKSTRIDE_PORT: "7353", LOCKSTRIDE_RELAY_URL: "https://${DOMAIN}:7353" }
    ports: ["7353:7353/udp"]

  fleet-1:
    <<: *fleet
    environment: { <<: *fleet-environment, LOCKSTRIDE_PORT: "7354", LOCKSTRIDE_FLEET_URL: "https://${DOMAIN}:7354" }
    ports: ["7354:7354/udp"]
    volumes: [./game:/app/game:ro, fleet-1:/data]

  fleet-2:
    <<: *fleet
    environment: { <<: *fleet-environment, LOCKSTRIDE_PORT: "7355", LOCKSTRIDE_FLEET_URL: "https://${DOMAIN}:7355" }
    ports: ["7355:7355/udp"]
    volumes: [./game:/app/game:ro, fleet-2:/data]

  valkey:
    image: valkey/valkey:9
    restart: unless-stopped
    command: [valkey-server, --save, ""]
    healthcheck: { test: [CMD, valkey-cli, ping], interval: 2s }

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment: { POSTGRES_USER: lockstride, POSTGRES_PASSWORD: "${POSTGRES_PASSWORD}" }
    healthcheck: { test: [CMD, pg_isready, -h, 127.0.0.1, -U, lockstride], interval: 2s, start_period: 30s }
    volumes: [accounts:/var/lib/postgresql/data]

configs:
  caddyfile:
    content: |
      # Relays and fleets announce themselves at port 7350, which is not published for TCP.
      ${DOMAIN:?the name that leads to this machine}, http://proxy:7350 {
        reverse_proxy coordinator-1:7350 coordinator-2:7352 {
          lb_policy least_conn
          lb_try_duration 2s
          health_uri /readyz?exclude=accounts
          health_interval 2s
        }
      }
      ${DOMAIN}:7351 {
        reverse_proxy relay-1:7351
      }
      ${DOMAIN}:7353 {
        reverse_proxy relay-2:7353
      }
      ${DOMAIN}:7354 {
        reverse_proxy fleet-1:7354
      }
      ${DOMAIN}:7355 {
        reverse_proxy fleet-2:7355
      }

volumes:
  accounts:
  certificates:
  fleet-1:
  fleet-2:
