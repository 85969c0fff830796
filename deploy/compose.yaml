# A team's services. Run `python3 configure.py HOST` first: it generates the credentials in .env.
name: posterity

x-posterity: &posterity
  image: posterity
  build: { context: .., dockerfile: deploy/Dockerfile }
  init: true
  restart: unless-stopped

x-no-telemetry: &no-telemetry
  DO_NOT_TRACK: "1"
  PREFECT_SERVER_ANALYTICS_ENABLED: "false"
  MLFLOW_DISABLE_TELEMETRY: "true"
  MLFLOW_MODEL_CATALOG_URI: ""

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:?run configure.py first}
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?run configure.py first}

x-s3-client: &s3-client
  <<: *s3-keys
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_DEFAULT_REGION: us-east-1
  AWS_EC2_METADATA_DISABLED: "true"

x-health: &health
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 3m

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, listen_addresses=0.0.0.0, -c, port=5432]
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run configure.py first}
      POSTGRES_INITDB_ARGS: --auth-host=scram-sha-256 --encoding=UTF8
      PGDATA: /var/lib/postgresql/data
    configs:
      - { source: databases, target: /docker-entrypoint-initdb.d/databases.sql }
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=postgres]

  # Only the S3 gateway listens beyond this container. SeaweedFS's other parts ask for no password.
  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    entrypoint: [weed]
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.port=9333
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.port=8081
      - -volume.max=0
      - -volume.preStopSeconds=0
      - -filer.port=8888
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
      - -s3.iam=false
    environment:
      <<: *s3-keys
      WEED_JWT_FILER_SIGNING_KEY: ${S3_SIGNING_KEY:?run configure.py first}
    ports:
      - ${BIND_ADDRESS:?run configure.py first}:8333:8333
    volumes:
      - s3:/data
    healthcheck:
      <<: *health
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8333/healthz"]

  bucket:
    <<: *posterity
    restart: on-failure
    command:
      - python
      - -c
      - import s3fs; s3fs.S3FileSystem().makedirs("posterity", exist_ok=True)
    environment: *s3-client
    depends_on:
      s3: { condition: service_healthy }

  prefect:
    <<: *posterity
    command: [prefect, server, start, --host=0.0.0.0, --port=4200]
    environment:
      <<: *no-telemetry
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://prefect@postgres:5432/prefect
      PGPASSWORD: ${PREFECT_DATABASE_PASSWORD:?run configure.py first}
      PREFECT_SERVER_API_AUTH_STRING: team:${PREFECT_PASSWORD:?run configure.py first}
      PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS: http://${PUBLIC_HOST:?run configure.py first}:4200
      # Kept in memory, the lease of a run that dies with the server would block its schedule.
      PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE: prefect.server.concurrency.lease_storage.filesystem
      PREFECT_HOME: /var/lib/prefect
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /home/posterity/prefect-ui
    ports:
      - ${BIND_ADDRESS}:4200:4200
    volumes:
      - prefect:/var/lib/prefect
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, &fetch "import sys, urllib.request as r; r.urlopen(sys.argv[1])",
             "http://127.0.0.1:4200/api/ready"]

  mlflow:
    <<: *posterity
    command:
      - mlflow
      - server
      - --app-name=basic-auth
      - --host=0.0.0.0
      - --port=5000
      - --workers=1
      - --backend-store-uri=postgresql+psycopg://mlflow@postgres:5432/mlflow
      - --artifacts-destination=/var/lib/mlflow
      - --allowed-hosts=mlflow:5000,127.0.0.1:5000,${PUBLIC_HOST}:5000
      - --cors-allowed-origins=http://${PUBLIC_HOST}:5000
    environment:
      <<: *no-telemetry
      PGPASSWORD: ${MLFLOW_DATABASE_PASSWORD:?run configure.py first}
      MLFLOW_AUTH_CONFIG_PATH: /etc/mlflow-auth.ini
      MLFLOW_AUTH_ADMIN_PASSWORD: ${MLFLOW_PASSWORD:?run configure.py first}
      MLFLOW_FLASK_SERVER_SECRET_KEY: ${MLFLOW_SECRET_KEY:?run configure.py first}
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    configs:
      - { source: mlflow-auth, target: /etc/mlflow-auth.ini }
    ports:
      - ${BIND_ADDRESS}:5000:5000
    volumes:
      - mlflow:/var/lib/mlflow
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, *fetch, "http://127.0.0.1:5000/health"]

  # docker compose up --detach --scale worker=4
  worker:
    <<: *posterity
    command:
      - prefect
      - worker
      - start
      - --pool=posterity
      - --type=process
      - --limit=2
      - --install-policy=never
      - --with-healthcheck
    # The database URLs that analysis files name as `env:NAME`.
    env_file:
      - { path: sources.env, required: false }
    environment:
      <<: [*no-telemetry, *s3-client]
      PREFECT_API_URL: http://prefect:4200/api
      PREFECT_API_AUTH_STRING: team:${PREFECT_PASSWORD}
      PREFECT_WORKER_WEBSERVER_HOST: 127.0.0.1
      PREFECT_WORKER_WEBSERVER_PORT: "8080"
      MLFLOW_TRACKING_URI: http://mlflow:5000
      MLFLOW_TRACKING_USERNAME: team
      MLFLOW_TRACKING_PASSWORD: ${MLFLOW_PASSWORD}
    depends_on:
      bucket: { condition: service_completed_successfully }
      prefect: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, *fetch, "http://127.0.0.1:8080/health"]

configs:
  databases:
    content: |
      create role prefect login password '${PREFECT_DATABASE_PASSWORD}';
      create database prefect owner prefect;
      create role mlflow login password '${MLFLOW_DATABASE_PASSWORD}';
      create database mlflow owner mlflow;
      revoke connect on database prefect, mlflow from public;
  mlflow-auth:
    content: |
      [mlflow]
      database_uri = postgresql+psycopg://mlflow@postgres:5432/mlflow
      admin_username = team
      default_permission = READ
      auth_cache_ttl_seconds = 60

volumes:
  postgres:
  s3:
  prefect:
  mlflow:
