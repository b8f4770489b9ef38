// Places a tree's commits: depth across, and each branch on a row as near its parent as is free.

/** `parents[id]` is less than `id`. The path to `winner` runs straight along row 0. */
export function layOut(parents, winner) {
  const column = new Int32Array(parents.length);
  const row = new Int32Array(parents.length);
  const children = parents.map(() => []);
  for (let id = 1; id < parents.length; id++) {
    column[id] = column[parents[id]] + 1;
    children[parents[id]].push(id);
  }
  const path = new Set();
  for (let id = winner; id != null; id = parents[id]) path.add(id);
  const heir = heirs(parents, children, path);

  // Deeper branches are placed first, and so nearer, which keeps edges from crossing.
  const skylines = [new Int32Array(parents.length + 1), new Int32Array(parents.length + 1)];
  const waiting = [{ first: 0, side: null }];
  while (waiting.length) {
    const { first, side: inherited } = waiting.pop();
    const chain = [];
    for (let id = first; id != null; id = heir[id]) chain.push(id);
    const [from, to] = [column[first], column[first] + chain.length];
    const heights = skylines.map((line) =>
      line.subarray(from, to).reduce((a, b) => Math.max(a, b)),
    );
    const side = first ? (inherited ?? Number(heights[1] <= heights[0])) : null;
    const height = first ? Math.max(heights[side], Math.abs(row[parents[first]])) + 1 : 0;
    if (first) skylines[side].fill(height, from, to);
    for (const id of chain) {
      row[id] = side ? height : -height;
      for (const child of children[id].toReversed()) {
        if (child !== heir[id]) waiting.push({ first: child, side });
      }
    }
  }
  return { column, row, children, heir, path };
}

/** The child that goes on along each commit's own row: the winner's, or the one that gets furthest. */
function heirs(parents, children, path) {
  const reach = new Int32Array(parents.length);
  for (let id = parents.length - 1; id > 0; id--) {
    reach[parents[id]] = Math.max(reach[parents[id]], reach[id] + 1);
  }
  return children.map(
    (ids, parent) =>
      ids.find((id) => path.has(id)) ?? ids.find((id) => reach[id] + 1 === reach[parent]),
  );
}
