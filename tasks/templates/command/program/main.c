#include <stdio.h>

#include "assign.h"

int main(void) {
    static int lengths[MOST_JOBS], machine_of[MOST_JOBS];
    int machines, jobs;
    if (scanf("%d %d", &machines, &jobs) != 2) return 1;
    if (machines < 1 || machines > MOST_MACHINES || jobs > MOST_JOBS) return 1;
    for (int job = 0; job < jobs; job++)
        if (scanf("%d", &lengths[job]) != 1) return 1;
    assign(machines, jobs, lengths, machine_of);
    for (int job = 0; job < jobs; job++) printf("%d\n", machine_of[job]);
    return 0;
}
