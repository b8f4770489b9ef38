"""A population with no structure yet: a starting point for fitting a record."""

start = 0
stop = 3500
dt = 0.1

population = stock(2.0)
d_population = births - deaths
births = birth_rate * population
deaths = death_rate * population
birth_rate = 0.03
death_rate = 0.03
