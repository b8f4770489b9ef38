#define MOST_MACHINES 100
#define MOST_JOBS 1000

/* Fills in machine_of, with a machine from 0 to machines - 1 for each job. */
void assign(int machines, int jobs, const int lengths[], int machine_of[]);
