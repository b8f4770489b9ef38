"""World2, from Jay Forrester's World Dynamics (1971), under his names. Time is in years."""

start = 1900
stop = 2100
dt = 0.2

# Population
P = stock(1.65e9)  # people
d_P = BR - DR
BR = P * BRN * BRFM(FR) * BRMM(MSL) * BRCM(CR) * BRPM(POLR)  # births
DR = P * DRN * DRMM(MSL) * DRPM(POLR) * DRFM(FR) * DRCM(CR)  # deaths
BRN = 0.04  # normal birth rate
DRN = 0.028  # normal death rate
CR = P / (LA * PDN)  # crowding, 1 in about 1970
LA = 135e6  # land area, square km
PDN = 26.5  # normal population density
# Multipliers of births and deaths, from food, material standard, crowding and pollution
BRFM = table((0, 0), (1, 1), (2, 1.6), (3, 1.9), (4, 2))
BRMM = table((0, 1.2), (1, 1), (2, 0.85), (3, 0.75), (4, 0.7), (5, 0.7))
BRCM = table((0, 1.05), (1, 1), (2, 0.9), (3, 0.7), (4, 0.6), (5, 0.55))
BRPM = table((0, 1.02), (10, 0.9), (20, 0.7), (30, 0.4), (40, 0.25), (50, 0.15), (60, 0.1))
DRFM = table((0, 30), (0.25, 3), (0.5, 2), (0.75, 1.4), (1, 1), (1.25, 0.7), (1.5, 0.6),
             (1.75, 0.5), (2, 0.5))
DRMM = table((0, 3), (0.5, 1.8), (1, 1), (1.5, 0.8), (2, 0.7), (2.5, 0.6), (3, 0.53), (3.5, 0.5),
             (4, 0.5), (4.5, 0.5), (5, 0.5))
DRCM = table((0, 0.9), (1, 1), (2, 1.2), (3, 1.5), (4, 1.9), (5, 3))
DRPM = table((0, 0.92), (10, 1.3), (20, 2), (30, 3.2), (40, 4.8), (50, 6.8), (60, 9.2))

# Natural resources
NR = stock(900e9)  # resources left
d_NR = -NRUR
NRUR = P * NRUN * NRMM(MSL)  # usage
NRUN = 1.0  # normal usage per person
NRFR = NR / initial(NR)  # fraction left
# Usage rises with the material standard; capital yields less as resources run out
NRMM = table((0, 0), (1, 1), (2, 1.8), (3, 2.4), (4, 2.9), (5, 3.3), (6, 3.6), (7, 3.8), (8, 3.9),
             (9, 3.95), (10, 4))
NREM = table((0, 0), (0.25, 0.15), (0.5, 0.5), (0.75, 0.85), (1, 1))

# Capital
CI = stock(0.4e9)  # capital invested
d_CI = CIG - CID
CIG = P * CIM(MSL) * CIGN  # investment
CID = CI * CIDN  # wear
CIGN = 0.05  # normal investment per person
CIDN = 0.025  # normal rate of wear
CIR = CI / P  # capital per person
ECIR = CIR * (1 - CIAF) * NREM(NRFR) / (1 - CIAFN)  # effective capital per person
MSL = ECIR / ECIRN  # material standard of living
ECIRN = 1.0  # normal effective capital per person
# Investment rises with the material standard
CIM = table((0, 0.1), (1, 1), (2, 1.8), (3, 2.4), (4, 2.8), (5, 3))

# Agriculture
CIAF = stock(0.2)  # fraction of capital in agriculture
d_CIAF = (CFIFR(FR) * CIQR(QLM(MSL) / QLF(FR)) - CIAF) / CIAFT
CIAFN = 0.3  # its normal value
CIAFT = 15.0  # years that it takes to adjust
CIRA = CIR * CIAF / CIAFN  # agricultural capital per person
FR = FPCI(CIRA) * FCM(CR) * FPM(POLR) * FC / FN  # food ratio
FC = 1.0  # food productivity
FN = 1.0  # normal food per person
# Multipliers of food, from capital, crowding and pollution
FPCI = table((0, 0.5), (1, 1), (2, 1.4), (3, 1.7), (4, 1.9), (5, 2.05), (6, 2.2))
FCM = table((0, 2.4), (1, 1), (2, 0.6), (3, 0.4), (4, 0.3), (5, 0.2))
FPM = table((0, 1.02), (10, 0.9), (20, 0.65), (30, 0.35), (40, 0.2), (50, 0.1), (60, 0.05))
# Capital moves to agriculture when food is short, and when goods are ample beside food
CFIFR = table((0, 1), (0.5, 0.6), (1, 0.3), (1.5, 0.15), (2, 0.1))
CIQR = table((0, 0.7), (0.5, 0.8), (1, 1), (1.5, 1.5), (2, 2))

# Pollution
POL = stock(0.2e9)  # pollution
d_POL = POLG - POLA
POLG = P * POLN * POLCM(CIR)  # generation
POLA = POL / POLAT(POLR)  # absorption
POLN = 1.0  # normal generation per person
POLR = POL / POLS  # pollution ratio
POLS = 3.6e9  # the standard, about the level of 1970
# Generation rises with capital per person
POLCM = table((0, 0.05), (1, 1), (2, 3), (3, 5.4), (4, 7.4), (5, 8))
# The years that absorption takes: higher is slower
POLAT = table((0, 0.6), (10, 2.5), (20, 5), (30, 8), (40, 11.5), (50, 15.5), (60, 20))

# Quality of life, from material standard, crowding, food and pollution
QL = QLM(MSL) * QLC(CR) * QLF(FR) * QLP(POLR)
QLM = table((0, 0.2), (1, 1), (2, 1.7), (3, 2.3), (4, 2.7), (5, 2.9))
QLC = table((0, 2), (0.5, 1.3), (1, 1), (1.5, 0.75), (2, 0.55), (2.5, 0.45), (3, 0.38), (3.5, 0.3),
            (4, 0.25), (4.5, 0.22), (5, 0.2))
QLF = table((0, 0), (1, 1), (2, 1.8), (3, 2.4), (4, 2.7))
QLP = table((0, 1.04), (10, 0.85), (20, 0.6), (30, 0.3), (40, 0.15), (50, 0.05), (60, 0.02))
