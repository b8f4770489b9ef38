#include "distance.h"

#include <stdlib.h>
#include <string.h>

static int least(int a, int b) { return a < b ? a : b; }

int distance(const char *a, const char *b) {
    int rows = strlen(a) + 1, columns = strlen(b) + 1;

    /* cost[i][j] is the distance between the first i letters of a and the first j of b. */
    int **cost = calloc(rows, sizeof *cost);
    for (int i = 0; i < rows; i++) {
        cost[i] = malloc(columns * sizeof **cost);
        cost[i][0] = i;
    }
    for (int j = 0; j < columns; j++)
        cost[0][j] = j;

    for (int i = 1; i < rows; i++)
        for (int j = 1; j < columns; j++) {
            int replace = cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]);
            cost[i][j] = least(replace, least(cost[i - 1][j], cost[i][j - 1]) + 1);
        }

    int result = cost[rows - 1][columns - 1];
    for (int i = 0; i < rows; i++)
        free(cost[i]);
    free(cost);
    return result;
}
