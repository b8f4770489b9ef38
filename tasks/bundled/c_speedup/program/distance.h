#ifndef DISTANCE_H
#define DISTANCE_H

/* The fewest insertions, deletions and replacements that turn a into b. */
int distance(const char *a, const char *b);

#endif
