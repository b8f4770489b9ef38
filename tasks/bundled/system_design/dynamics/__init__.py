"""A language for system-dynamics models, and its simulator.

A model looks like Python but is read as data. Each statement is `name = expression`, in any order.

    start = 0
    stop = 100
    dt = 0.25                               # Euler's step; `save_every` thins the record

    fish = stock(500)                       # a stock and its initial value
    d_fish = births - catch                 # every stock x has a derivative d_x
    capacity = 2000                         # a constant
    fertility = table((0, 0.3), (1, 0))     # linear between points, level beyond the ends
    births = fish * fertility(fish / capacity)
    catch: "Catch (tonnes)" = 0.1 * smooth(fish, 4) if t >= 10 else 0     # an optional label

Expressions hold numbers, variables, the time `t`, the settings, `pi`, `+ - * / // % **`,
comparisons (worth 1 or 0), `and or not`, `a if condition else b`, and these calls:

    stock(initial, non_negative=False)      alone on the right of =; non_negative clips it at 0
    table((x, y), ..., kind="linear")       alone on the right of =; or "extrapolate" or "step"

    abs min max exp log log10 sqrt sin cos tan asin acos atan sinh cosh tanh lgamma
    floor ceil trunc fmod clip(x, low, high) safe_divide(a, b, otherwise=0, tiny=0)

    step(height, at)                        0 before the time `at`, then `height`
    ramp(slope, begin, end=never)           climbs from 0 between the two times, then holds
    pulse(begin, width, every=0, end=never) 1 for `width` (at least a step), repeated if every > 0

    normal(mean, sd)  uniform(low, high)  exponential(mean)
                                            a new draw at each step; low= and high= truncate it

    smooth(x, time, initial=x, order=1)     exponential smoothing, as a chain of stocks
    material_delay(x, time, initial=x, order=1)     a chain of stocks that conserves x
    delay_n(x, time, initial=x, order=1)    the same, but as Vensim's DELAY N if `time` changes
    delay(x, time, initial=x)               x as it was `time` ago, interpolated between steps
    delay_fixed(x, time, initial=x)         the same, by a whole number of steps set at the start
    previous(x, initial=x)                  x one step ago
    trend(x, time, initial=0)               the fractional growth rate of x
    sample_if(condition, x, initial=x)      x when the condition last held
    initial(x)                              x at the start
    starting_as(x, initial)                 x, but `initial` while initial values are worked out

Feedback must pass through a stock, or through a smooth or delay that has an `initial`.

    record = simulate(parse(source), seed=0)
    record.time, record.columns["fish"]

The record has a column for each stock, constant and helper, by name; `Variable.label` is the name
to show. Every problem with a model raises `ModelError`.
"""

from .model import Kind, Model, ModelError, Record, Settings, Variable
from .parsing import parse
from .simulation import simulate

__all__ = ["Kind", "Model", "ModelError", "Record", "Settings", "Variable", "parse", "simulate"]
