// Reads what packing.py writes.

const ARRAYS = {
  u1: Uint8Array,
  i1: Int8Array,
  u2: Uint16Array,
  i2: Int16Array,
  i4: Int32Array,
  f4: Float32Array,
  f8: Float64Array,
};

/** Parsed JSON with each packed array opened: a typed array, or a list of them if it has rows. */
export async function unpack(value) {
  if (value === null || typeof value !== "object") return value;
  if (value.packed && value.shape) return inflate(value);
  const nested = Object.keys(value).filter((key) => typeof value[key] === "object");
  await Promise.all(nested.map(async (key) => (value[key] = await unpack(value[key]))));
  return value;
}

async function inflate({ packed, shape, bytes }) {
  const text = atob(bytes);
  const squeezed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) squeezed[i] = text.charCodeAt(i);
  const stream = new Response(squeezed).body.pipeThrough(new DecompressionStream("deflate"));
  const flat = new ARRAYS[packed](await new Response(stream).arrayBuffer());
  if (shape.length === 1) return flat;
  const [rows, columns] = shape;
  return Array.from({ length: rows }, (_, row) =>
    flat.subarray(row * columns, (row + 1) * columns),
  );
}
