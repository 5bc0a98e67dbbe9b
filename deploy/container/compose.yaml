# Every role on one Docker host. Untested: no Docker engine has run this file.
# docs/install.md says how to load the image and make the first key.
name: stockade

x-role: &role
  image: stockade:latest
  restart: unless-stopped
  depends_on: [redis]
  environment:
    STOCKADE_REDIS_URL: redis://redis
    STOCKADE_REDIS_PASSWORD: ${REDIS_PASSWORD:?choose a password for Redis}

x-unprivileged: &unprivileged
  user: stockade
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  redis:
    image: stockade:latest
    restart: unless-stopped
    user: redis
    entrypoint: [sh, -c, 'echo "requirepass $$PASSWORD" | exec redis-server - --appendonly yes --hash-max-listpack-value 1024 --dir /var/lib/redis']
    command: []
    environment:
      PASSWORD: ${REDIS_PASSWORD}
    volumes: ["redis:/var/lib/redis"]

  broker:
    <<: [*role, *unprivileged]
    command: [broker, --listen, "0.0.0.0:8080"]
    ports: ["127.0.0.1:8080:8080"]

  scheduler:
    <<: [*role, *unprivileged]
    command: [scheduler]

  # It makes cgroups and namespaces, which Docker allows only a privileged container. The wall
  # around a job is gVisor, not this container.
  worker:
    <<: *role
    command: [worker]
    privileged: true
    init: true
    cgroup: private
    stop_grace_period: 1m
    volumes: ["/var/cache/stockade/images:/var/cache/stockade/images:ro"]

volumes:
  redis:
