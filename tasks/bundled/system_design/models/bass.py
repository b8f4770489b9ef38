"""Bass's diffusion of a new product (1969). Time is in years."""

start = 0
stop = 20
dt = 0.03125

potential_adopters = stock(1e6)
adopters = stock(0)
d_potential_adopters = -adoptions
d_adopters = adoptions

adoptions = from_advertising + from_word_of_mouth
from_advertising = innovation * potential_adopters
from_word_of_mouth = imitation * potential_adopters * adopters / market
market = potential_adopters + adopters
innovation = 0.03
imitation = 0.38
