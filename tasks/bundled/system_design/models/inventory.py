"""A manager overlooks orders on the way, so a rise in demand sets off swings. Time is in weeks."""

start = 0
stop = 100
dt = 0.125

inventory = stock(400.0)
d_inventory = deliveries - shipments
on_order = stock(600.0)
d_on_order = orders - deliveries

demand = 100 + step(20, 5)
shipments = demand * fill_rate(inventory / desired_inventory)
fill_rate = table((0, 0), (0.25, 0.55), (0.5, 0.9), (0.75, 1))
deliveries = material_delay(orders, lead_time, initial=100, order=3)
lead_time = 6.0

expected_demand = smooth(demand, forecast_time)
desired_inventory = coverage * expected_demand
shortfall = desired_inventory - inventory + attention * (lead_time * expected_demand - on_order)
orders = max(0, expected_demand + shortfall / adjustment_time)
forecast_time = 4.0
coverage = 4.0  # weeks of demand to hold
attention = 0.1  # how far orders on the way are counted, from 0 to 1
adjustment_time = 3.0
