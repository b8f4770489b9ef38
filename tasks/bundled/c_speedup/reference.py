"""The right answers, by another method than the program's: Myers's, on all the words at once."""

import numpy as np
from numpy.typing import NDArray


def answers(dictionary: list[str], queries: list[str]) -> list[str]:
    """Return the lines that the program must print."""
    lengths = np.array([len(word) for word in dictionary])
    longest_first = np.argsort(-lengths)
    letters = np.array(dictionary, "S")[longest_first].view(np.uint8).reshape(len(lengths), -1)
    columns = [column[column > 0] for column in letters.T]
    distances, lines = np.empty_like(lengths), []
    for query in queries:
        distances[longest_first] = _distances(query, columns)
        nearest = distances.argmin()
        lines.append(f"{dictionary[nearest]} {distances[nearest]}")
    return lines


def _distances(query: str, columns: list[NDArray[np.uint8]]) -> NDArray[np.int32]:
    """Each word holds a column of the usual table as two sets of bits: where it rises and falls."""
    places = np.zeros(256, np.int32)
    for at, letter in enumerate(query.encode()):
        places[letter] |= 1 << at
    count, last = len(columns[0]), len(query) - 1
    rises, falls = np.full(count, -1, np.int32), np.zeros(count, np.int32)
    distances = np.full(count, len(query), np.int32)
    for column in columns:
        live = slice(len(column))
        matches, up, down = places.take(column), rises[live], falls[live]
        same_as_diagonal = (((matches & up) + up) ^ up) | matches | down
        grows, shrinks = down | ~(same_as_diagonal | up), up & same_as_diagonal
        distances[live] += (grows >> last & 1) - (shrinks >> last & 1)
        grows, shrinks = grows << 1 | 1, shrinks << 1
        rises[live], falls[live] = shrinks | ~(same_as_diagonal | grows), grows & same_as_diagonal
    return distances
