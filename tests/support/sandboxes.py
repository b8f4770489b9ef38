"""Which sandboxes the tests use."""

import os

DOCKER_IMAGE = os.environ.get("ATOLL_TEST_IMAGE")


def sandbox_overrides(kind):
    image = [f"sandbox.image={DOCKER_IMAGE}"] if kind == "docker" else []
    return [f"sandbox.kind={kind}", *image]
