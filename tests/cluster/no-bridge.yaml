# Laid over compose.yaml by its tests. No container has a route out, which Ray would probe.
x-cut-off: &cut-off
  image: atoll-compose-test
  pull_policy: never
  build: !reset null
  network_mode: none

services:
  search:
    <<: *cut-off
    build: !override
      context: .
      network: host
      args:
        BASE: ${ATOLL_BASE}
  viewer:
    <<: *cut-off
  head:
    <<: *cut-off
  worker:
    <<: *cut-off
