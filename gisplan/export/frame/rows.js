// Tables in a page are columns, and a hex, link or street is its row number.

export const rowsOf = (array) => Array.from(array, (_, row) => row);

/** A row's text, from a column that `coded` in basemap.py made. */
export const decode = ({ names, code }, row) => names[code[row]];

/** Items by their key, leaving out those that have none. */
export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!key) continue;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
