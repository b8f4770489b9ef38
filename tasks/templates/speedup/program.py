def count_inversions(values):
    count = 0
    for i, left in enumerate(values):
        for right in values[i + 1 :]:
            count += left > right
    return count
