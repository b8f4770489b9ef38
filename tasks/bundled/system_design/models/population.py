"""A population whose death rate grows more erratic as it crowds, after Hannon and Ruth."""

start = 0
stop = 3500
dt = 0.1

population = stock(2.0)
d_population = births - deaths
births = birth_rate * population
deaths = death_rate * population
birth_rate = 0.07

# The nominal death rate falls toward a floor. Chance can raise it, but never lowers it.
nominal_death_rate = early_excess * exp(-improvement * t) + lowest_death_rate
early_excess = 0.03
improvement = 0.01
lowest_death_rate = 0.01
drawn_death_rate = normal(nominal_death_rate, spread * population)
spread = 0.005
death_rate = max(drawn_death_rate if 0.01 <= drawn_death_rate <= 1 else 0.01, nominal_death_rate)

# The mean level once the first growth is over
population_sum = stock(0)
d_population_sum = population if t > 100 else 0
mean_population = population_sum / (t - 100) if t > 100 else 0
