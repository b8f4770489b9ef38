"""What is settled before any cluster is reached. Nothing here starts Ray."""

import pytest

from atoll.tasks.loader import load_task
from tests.support.task_folders import make_task, refusal


@pytest.mark.parametrize("address", ["auto", "head:6379", "10.77.0.1:1", "[::1]:6379"])
def test_the_command_line_names_a_cluster_at_once(tmp_path, address):
    assert load_task(make_task(tmp_path), {"sandbox.ray": address}).spec.sandbox.ray == address


@pytest.mark.parametrize("address", ["local", "head", "head:0", "head:70000", "ray://head:10001"])
def test_other_addresses_are_refused(tmp_path, address):
    assert "HOST:PORT" in refusal(make_task(tmp_path), {"sandbox.ray": address})


def test_a_file_needs_consent_to_name_one(tmp_path):
    task = make_task(tmp_path, "sandbox: {ray: 'head:6379'}\n")
    assert 'sandbox.ray: "head:6379" is sent the task\'s files' in refusal(task)
    assert load_task(task, trust=True).spec.sandbox.ray == "head:6379"
