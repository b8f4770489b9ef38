#include "assign.h"

/* Each job in turn goes to the machine that has the least to do. */
void assign(int machines, int jobs, const int lengths[], int machine_of[]) {
    long loads[MOST_MACHINES] = {0};
    for (int job = 0; job < jobs; job++) {
        int best = 0;
        for (int machine = 1; machine < machines; machine++)
            if (loads[machine] < loads[best]) best = machine;
        machine_of[job] = best;
        loads[best] += lengths[job];
    }
}
