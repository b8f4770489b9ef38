/* Prints the nearest dictionary word to each query. */

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "distance.h"

typedef char Word[25];

static void read_word(Word word) {
    if (scanf("%24s", word) != 1) {
        fputs("suggest: the input ends early\n", stderr);
        exit(1);
    }
}

static void suggest(const Word query, Word *dictionary, int words) {
    int nearest = 0, least = INT_MAX;
    for (int i = 0; i < words; i++) {
        int edits = distance(query, dictionary[i]);
        if (edits < least) {
            nearest = i;
            least = edits;
        }
    }
    printf("%s %d\n", dictionary[nearest], least);
}

int main(void) {
    int words, queries;
    if (scanf("%d %d", &words, &queries) != 2 || words < 1) {
        fputs("suggest: expected the counts of words and queries\n", stderr);
        return 1;
    }

    Word *dictionary = malloc(words * sizeof *dictionary);
    for (int i = 0; i < words; i++)
        read_word(dictionary[i]);

    for (int i = 0; i < queries; i++) {
        Word query;
        read_word(query);
        suggest(query, dictionary, words);
    }
    free(dictionary);
    return 0;
}
