from typing import Any

import numpy as np


class Environment:
    def set_state(self, state: Any) -> None:
        self.state = state

    def step(self, action: Any) -> tuple[Any, float, bool]:
        next_state, reward, done = np.copy(self.state), 0.0, False
        return next_state, reward, done
