"""Kermack and McKendrick's epidemic (1927). Time is in days."""

start = 0
stop = 160
dt = 0.125

susceptible = stock(9990)
infectious = stock(10)
recovered = stock(0)
d_susceptible = -infections
d_infectious = infections - recoveries
d_recovered = recoveries

population = susceptible + infectious + recovered
infections = contact_rate * infectivity * susceptible * infectious / population
recoveries = infectious / duration
contact_rate = 6.0  # contacts per person and day
infectivity = 0.05  # the chance that a contact infects
duration = 10.0  # days of being infectious
