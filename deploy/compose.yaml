# From the repository's root, `deploy/write-env` writes random passwords. Then, in this folder:
#   docker compose up --wait
name: synthmill

x-confined: &confined
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  networks: [inside]
  logging:
    driver: local

x-synthmill: &synthmill
  <<: *confined
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    target: slim
  tmpfs: [/tmp]
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

x-database: &database
  SYNTHMILL_DATABASE_URL: postgresql://synthmill:${POSTGRES_PASSWORD:?run deploy/write-env}@postgres/synthmill

x-stores: &stores
  <<: *database
  SYNTHMILL_REDIS_URL: redis://:${REDIS_PASSWORD:?run deploy/write-env}@redis/0

x-policy-token: &policy-token
  SYNTHMILL_POLICY_TOKEN: ${POLICY_TOKEN:?run deploy/write-env}

x-often: &often
  interval: 5s
  timeout: 6s
  start_period: 2m

services:
  migrate:
    <<: *synthmill
    command: [migrate, --wait, "60"]
    environment: *database
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: *synthmill
    command: [serve, --host, 0.0.0.0]
    environment:
      <<: *stores
      TMPDIR: /var/tmp
    volumes: ["uploads:/var/tmp"]
    networks: [inside, published]
    ports: ["127.0.0.1:${API_PORT:-8000}:8000"]
    stop_grace_period: 15s
    healthcheck:
      <<: *often
      test: [CMD, ready, "8000"]

  worker:
    <<: *synthmill
    command: [worker, --metrics-host, 0.0.0.0, --metrics-port, "9640"]
    environment:
      <<: [*stores, *policy-token]
      # Set it to nothing, and the workers run the networks themselves.
      SYNTHMILL_POLICY_URL: ${POLICY_URL-http://policies:8010}
      # With `server`, every call goes there, even if the worker would be quicker.
      SYNTHMILL_POLICY_ROUTING: ${POLICY_ROUTING:-quicker}
    healthcheck:
      <<: *often
      test: [CMD, ready, "9640"]

  policies:
    <<: *confined
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      target: policies
      args:
        TORCH_INDEX: ${TORCH_INDEX-https://download.pytorch.org/whl/cpu}
    command: [policies, --host, 0.0.0.0]
    environment: *policy-token
    tmpfs: [/tmp]
    shm_size: 512m
    stop_grace_period: 30s
    healthcheck:
      <<: *often
      test: [CMD, ready, "8010"]

  postgres:
    <<: *confined
    image: postgres:17-trixie
    user: "999:999"
    environment:
      POSTGRES_USER: synthmill
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/write-env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    tmpfs: [/tmp, /var/run/postgresql]
    shm_size: 256m
    stop_grace_period: 1m
    healthcheck:
      <<: *often
      # While it sets the database up, it listens only on its Unix socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, synthmill]

  redis:
    <<: *confined
    image: redis:7.4
    init: false # Redis hides its arguments from `ps`, and an init process would show them.
    user: "999:999"
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?run deploy/write-env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run deploy/write-env}
    healthcheck:
      <<: *often
      test: [CMD, redis-cli, -e, ping]

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.7.3
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
    volumes:
      - ./compose/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../helm/monitoring/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus
    networks: [inside, published]
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    healthcheck:
      <<: *often
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *confined
    image: grafana/grafana:12.3.3
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/write-env}
      GF_SECURITY_SECRET_KEY: ${GRAFANA_SECRET_KEY:?run deploy/write-env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/dashboards/service.json
      # Each of these would call out.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PLUGIN_ADMIN_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_SNAPSHOTS_EXTERNAL_ENABLED: "false"
      # It also fetches lists of plugins from here, with no switch for that.
      GF_GRAFANA_COM_URL: http://127.0.0.1:9
      GF_GRAFANA_COM_API_URL: http://127.0.0.1:9
    volumes:
      - ./compose/grafana-source.yml:/etc/grafana/provisioning/datasources/synthmill.yml:ro
      - ./compose/grafana-dashboards.yml:/etc/grafana/provisioning/dashboards/synthmill.yml:ro
      - ../helm/monitoring/dashboards:/etc/dashboards:ro
      - grafana:/var/lib/grafana
    tmpfs: [/tmp]
    networks: [published]
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    depends_on: [prometheus]
    healthcheck:
      <<: *often
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

networks:
  inside:
    internal: true # No way out, and so no published port.
  published:

volumes:
  postgres:
  uploads:
  prometheus:
  grafana:
