# Run deploy/make-env once, then `docker compose up --detach`. See docs/deploying.md.
name: lost-cities

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # rotates, so that logs cannot fill the disk that games are on

x-redis-url: &redis-url
  LOST_CITIES_REDIS_URL: redis://:${REDIS_PASSWORD:?run deploy/make-env}@redis:6379

x-referee: &referee
  <<: *service
  build: { context: ., dockerfile: deploy/Dockerfile, target: server }
  command: [lost-cities, serve]
  env_file: .env
  environment: &referee-settings
    <<: *redis-url
    LOST_CITIES_OPERATOR_TOKEN: ${LOST_CITIES_OPERATOR_TOKEN:?run deploy/make-env}
    LOST_CITIES_ALLOW_ANONYMOUS: ${LOST_CITIES_ALLOW_ANONYMOUS:-false}
    LOST_CITIES_LISTEN: 0.0.0.0:50051
    LOST_CITIES_WEB: 0.0.0.0:8080
    LOST_CITIES_PROXY_HEALTH_URL: ${COMPOSE_PROFILES:+http://proxy:8404/ready}
    # For the health check, and for `docker compose exec server lost-cities ...`.
    LOST_CITIES_SERVER: 127.0.0.1:50051
    LOST_CITIES_TOKEN: ${LOST_CITIES_OPERATOR_TOKEN:?run deploy/make-env}
  networks:
    default: { aliases: [referee] } # the name that the proxy looks up
    store:
  depends_on:
    redis: { condition: service_healthy }
  healthcheck:
    test: [CMD, lost-cities, health]
    interval: 15s
    timeout: 10s
    start_period: 30s
  init: true
  cap_drop: [ALL]
  stop_grace_period: 20s

services:
  redis:
    <<: *service
    image: redis:7.4-alpine
    command:
      - redis-server
      - --bind
      - 0.0.0.0
      - --port
      - "6379"
      - --requirepass
      - ${REDIS_PASSWORD:?run deploy/make-env}
      - --dir
      - /data
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory
      - ${REDIS_MAXMEMORY:-2gb}
      - --maxmemory-policy
      - noeviction
      - --save
      - ""
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run deploy/make-env}
    volumes: ["games:/data"]
    networks: [store]
    healthcheck:
      test: [CMD, redis-cli, -e, -h, 127.0.0.1, -p, "6379", exists, loaded]
      interval: 3s
      start_period: 5m # a large log takes that long to load

  server:
    <<: *referee
    ports:
      - ${PUBLISH_SERVER_ON:-127.0.0.1}:50051:50051
      - ${PUBLISH_SERVER_ON:-127.0.0.1}:8080:8080

  worker:
    <<: *service
    build: { context: ., dockerfile: deploy/Dockerfile, target: worker }
    command: [lost-cities, worker]
    environment: *redis-url
    networks: [store]
    depends_on:
      redis: { condition: service_healthy }
    healthcheck:
      test: [CMD, lost-cities, worker, --check]
      interval: 30s
      timeout: 20s
      start_period: 30s
    init: true
    cap_drop: [ALL]
    cpu_shares: 128 # training gives way to the referee
    stop_grace_period: 30s # to save a checkpoint

  replica:
    <<: *referee
    profiles: [replicas]
    environment:
      <<: *referee-settings
      LOST_CITIES_PROXY_HEALTH_URL: http://proxy:8404/ready # under --profile too
    deploy:
      replicas: ${REPLICAS:-1}

  proxy:
    <<: *service
    profiles: [replicas]
    image: haproxy:3.2-alpine
    command: [haproxy, -W, -db, -f, /etc/proxy/haproxy.cfg]
    environment:
      PROXY_PEM: ${PROXY_PEM:+/etc/proxy/$PROXY_PEM}
    volumes: ["./deploy/proxy:/etc/proxy:ro"]
    ports:
      - ${PUBLISH_PROXY_ON:-127.0.0.1}:50052:50051
      - ${PUBLISH_PROXY_ON:-127.0.0.1}:8081:8080
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8404/ready"]
      interval: 5s
      start_period: 30s
    cap_drop: [ALL]
    stop_signal: SIGTERM # the image's own signal waits for streams that never end

volumes:
  games:

networks:
  default:
  store:
    internal: true
