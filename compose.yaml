# docker compose up                  a search with no key, and its viewer at http://localhost:7470
# docker compose --profile ray up    the same, with its jobs on Ray workers
# docs/cluster.md lists the variables.

x-atoll: &atoll
  build:
    context: .
    args:
      BASE: ${ATOLL_BASE:-python:3.11-slim}
  init: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges]
  shm_size: 1gb # for Ray's object store

services:
  search:
    <<: *atoll
    command: python /opt/search.py
    working_dir: /tasks
    environment:
      ATOLL_TASK: ${ATOLL_TASK:-circle-packing}
      ATOLL_TASKS: ${ATOLL_TASKS:-.}
      ATOLL_MODEL:
      ATOLL_SETTINGS:
      ANTHROPIC_API_KEY:
      OPENAI_API_KEY:
      XDG_STATE_HOME: /state
    volumes:
      - runs:/runs
      - state:/state
      - ray-token:/home/atoll/.ray
      - ${ATOLL_TASKS:-.}:/tasks:ro
    depends_on:
      head: {condition: service_healthy, required: false}
    stop_grace_period: 30s

  viewer:
    <<: *atoll
    command: atoll view /runs --host 0.0.0.0 --port 7470 --no-browser
    ports:
      - 127.0.0.1:${ATOLL_PORT:-7470}:7470
    volumes:
      - runs:/runs

  head:
    <<: *atoll
    profiles: [ray]
    command:
      - sh
      - -c
      - |
        ray get-auth-token --generate >/dev/null
        rm -f /tmp/ray/ray_current_cluster
        for try in 1 2 3; do  # A busy machine can miss Ray's own time limits.
          ray start --head --block --num-cpus=0 --include-dashboard=false \
            --object-store-memory=100000000
        done
    volumes:
      - ray-token:/home/atoll/.ray
    healthcheck:
      # Its port opens well before it has finished starting, which the file shows.
      test: [CMD, bash, -c, "test -e /tmp/ray/ray_current_cluster && : </dev/tcp/head/6379"]
      interval: 2s
      start_period: 5m

  worker:
    <<: *atoll
    profiles: [ray]
    restart: on-failure
    command: >-
      ray start --address=head:6379 --block --num-cpus=${ATOLL_WORKER_CORES:-1}
      --object-store-memory=800000000
    scale: ${ATOLL_WORKERS:-2}
    volumes:
      - ray-token:/home/atoll/.ray
      # For large data, which is not shipped. Not `.` by default, since `.env` may hold keys.
      - ${ATOLL_TASKS:-./tasks}:/tasks:ro
    depends_on:
      head: {condition: service_healthy}

volumes:
  runs:
  # Which runs were started here, and so resume without being asked for consent.
  state:
  # In memory, so that it is gone once the cluster is. The search uses Ray if it finds a token.
  ray-token:
    driver_opts: {type: tmpfs, device: tmpfs, o: "uid=1000,mode=700,size=1m"}
