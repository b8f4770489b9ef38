# Laid over no-bridge.yaml: the others share the head's network, which is loopback alone.
services:
  head:
    extra_hosts: ["head:127.0.0.1"]
  search:
    network_mode: service:head
  worker:
    network_mode: service:head
