"""What NVIDIA's driver needs of a native job, beyond what any job may touch."""

import os
from glob import glob

from atoll.sandbox.inside.landlock import DEVICE, OVERWRITE, READ, Rule
from atoll.sandbox.inside.linux import Unsupported

CONTROL = "/dev/nvidiactl"

_DEVICES = ("/dev/nvidia[0-9]*", "/dev/nvidia-uvm*", "/dev/nvidia-caps/*")
_READ = (
    *("/usr/local/cuda*", "/opt/cuda"),
    *("/sys/bus/pci/devices", "/sys/devices/pci*", "/sys/devices/system", "/sys/module/nvidia*"),
)


def toolkit() -> list[str]:
    """The folders that describe the cards, and those that CUDA's compiler and libraries use."""
    return [path for pattern in _READ for path in glob(pattern)]


def driver_rules() -> list[Rule]:
    if not os.path.exists(CONTROL):
        raise Unsupported(
            f"sandbox.gpu: there is no {CONTROL}. Install NVIDIA's driver, and run nvidia-smi once."
        )
    if os.geteuid() == 0:
        raise Unsupported(
            "sandbox.gpu: CUDA must write under /proc, which would let root's jobs change the "
            "kernel's settings. Run Atoll as another user, or use sandbox.kind=docker."
        )
    devices = [CONTROL, *(path for pattern in _DEVICES for path in glob(pattern))]
    # The driver names its threads in /proc/PID/task, and a rule cannot await a later process.
    return [*((path, DEVICE) for path in devices), ("/proc", READ | OVERWRITE)]
