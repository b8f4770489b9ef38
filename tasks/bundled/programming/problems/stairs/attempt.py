top, _ = map(int, input().split())
broken = set(map(int, input().split()))
ways = [1]
for stair in range(1, top + 1):
    ways.append(0 if stair in broken else sum(ways[-2:]) % 1_000_000_007)
print(ways[top])
