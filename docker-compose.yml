# First run registry/make-secrets.sh. docs/deploying.md covers TLS, backup and restore.
name: riskops

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  cap_drop: [ALL]

x-riskops: &riskops
  <<: *service
  build: .
  init: true

x-health: &health
  interval: 10s
  timeout: 5s
  retries: 6
  start_period: 90s

x-client: &client
  MLFLOW_TRACKING_URI: http://registry:5000
  MLFLOW_TRACKING_USERNAME: service
  MLFLOW_TRACKING_PASSWORD: ${SERVICE_PASSWORD:?run registry/make-secrets.sh}
  RISKOPS_LOG_URI: postgresql://riskops:${LOG_PASSWORD}@log:5432/riskops

services:
  postgres:
    <<: *service
    image: postgres:17
    user: postgres
    environment:
      POSTGRES_USER: riskops
      POSTGRES_DB: riskops
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?run registry/make-secrets.sh}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, riskops]

  # Patients' rows are kept apart from the registry, whose services cannot sign in here.
  log:
    <<: *service
    image: postgres:17
    user: postgres
    environment:
      POSTGRES_USER: riskops
      POSTGRES_DB: riskops
      POSTGRES_PASSWORD: ${LOG_PASSWORD:?run registry/make-secrets.sh, or add it to .env}
    volumes: ["log:/var/lib/postgresql/data"]
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, riskops]

  registry:
    <<: *riskops
    command: [riskops, registry, --host, 0.0.0.0, --port, "5000"]
    environment:
      RISKOPS_DATABASE_URI: postgresql://riskops:${DATABASE_PASSWORD}@postgres:5432/riskops
      RISKOPS_POLICY: /etc/riskops/policy.yaml
      RISKOPS_SERVICE_PASSWORD: ${SERVICE_PASSWORD}
      MLFLOW_AUTH_ADMIN_PASSWORD: ${ADMIN_PASSWORD:?run registry/make-secrets.sh}
      MLFLOW_SERVER_ALLOWED_HOSTS: registry:5000,localhost:*,127.0.0.1:*,${REGISTRY_HOST:-localhost}
      MLFLOW_SERVER_CORS_ALLOWED_ORIGINS: https://${REGISTRY_HOST:-localhost}
    ports: ["127.0.0.1:5000:5000"]
    volumes:
      - registry:/var/lib/riskops
      - ./registry/policy.yaml:/etc/riskops/policy.yaml:ro
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:5000/health')"]

  endpoints:
    <<: *riskops
    command: [riskops, serve, --host, 0.0.0.0, --port, "3000"]
    environment:
      <<: *client
      RISKOPS_API_KEY: ${API_KEY:?run registry/make-secrets.sh}
    env_file: [{path: sources.env, required: false}]
    ports: ["127.0.0.1:3000:3000"]
    volumes: ["predictions:/var/lib/riskops"]
    depends_on:
      registry: {condition: service_started}
      log: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:3000/readyz')"]

  monitor:
    <<: *riskops
    command: [riskops, watch, --host, 0.0.0.0, --port, "8001", --trends-port, "8002"]
    environment: *client
    env_file: [{path: sources.env, required: false}]
    volumes: ["predictions:/var/lib/riskops"]
    depends_on:
      registry: {condition: service_started}
      log: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8001/healthz')"]

  prometheus:
    <<: *service
    profiles: [prometheus, grafana]
    image: prom/prometheus:v3.5.0
    user: nobody
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - metrics:/prometheus
      - ./monitoring/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./monitoring/rules.yml:/etc/prometheus/rules.yml:ro
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *service
    profiles: [grafana]
    image: grafana/grafana:12.1.0
    user: "472"
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run registry/make-secrets.sh}
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
    ports: ["127.0.0.1:3001:3000"]
    volumes:
      - dashboards:/var/lib/grafana
      - ./monitoring/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./monitoring/grafana/dashboards:/etc/grafana/dashboards:ro
    depends_on: [prometheus]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:3000/api/health"]

  # Dask runs whatever a client sends it, so it has a network of its own.
  scheduler:
    <<: *riskops
    profiles: [dask]
    command: [dask, scheduler, --port, "8786", --no-dashboard]
    networks: [training]
    ports: ["127.0.0.1:8786:8786"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8786))"]

  worker:
    <<: *riskops
    profiles: [dask]
    command: [dask, worker, "tcp://scheduler:8786", --worker-port, "8788", --no-dashboard]
    networks: [training]
    depends_on:
      scheduler: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import socket; socket.create_connection((socket.gethostname(), 8788))"]

networks:
  training:

volumes:
  database:
  log:
  registry:
  predictions:
  metrics:
  dashboards:
