"""Lotka and Volterra's predators and prey. Time is in years."""

start = 0
stop = 40
dt = 0.002  # Euler's method widens each cycle, so the step is short
save_every = 0.1

prey = stock(30.0)
predators = stock(4.0)
d_prey = prey_births - kills
d_predators = predator_births - predator_deaths

prey_births = prey_birth_rate * prey
kills = hunting_rate * prey * predators
predator_births = births_per_kill * kills
predator_deaths = predator_death_rate * predators
prey_birth_rate = 0.55
hunting_rate = 0.028
births_per_kill = 0.9
predator_death_rate = 0.8
