// Reads a Mapbox vector tile (version 2), as far as a plain background map needs it.

const CLOSE_PATH = 7;
const MOVE_TO = 1;

/** Each layer's features, as { tags, lines }. Points run from 0 to 1, and only text tags are read. */
export function readTile(buffer) {
  const text = (bytes) => bytes && new TextDecoder().decode(bytes);
  const layers = {};
  for (const layer of (fields(new Uint8Array(buffer))[3] ?? []).map(fields)) {
    const { 1: [name], 2: features = [], 3: keys = [], 4: values = [], 5: [extent] = [4096] } = layer;
    const [names, texts] = [keys.map(text), values.map((value) => text(fields(value)[1]?.[0]))];
    layers[text(name)] = features.map(fields).map(({ 2: [pairs] = [[]], 4: [steps] = [[]] }) => {
      const [tags, indexes] = [{}, integers(pairs)];
      for (let n = 0; n < indexes.length; n += 2) tags[names[indexes[n]]] = texts[indexes[n + 1]];
      return { tags, lines: lines(integers(steps), extent) };
    });
  }
  return layers;
}

function lines(steps, extent) {
  const signed = (step) => (step >> 1) ^ -(step & 1);
  const found = [];
  let [x, y, at] = [0, 0, 0];
  while (at < steps.length) {
    const [command, count] = [steps[at] & 7, steps[at++] >> 3];
    for (let n = 0; n < count && command !== CLOSE_PATH; n++) {
      if (command === MOVE_TO) found.push([]);
      x += signed(steps[at++]);
      y += signed(steps[at++]);
      found.at(-1).push([x / extent, y / extent]);
    }
  }
  return found;
}

/** A Protocol Buffers message: for each field's number, its integers or runs of bytes. */
function fields(bytes) {
  const [found, cursor] = [{}, { bytes, at: 0 }];
  while (cursor.at < bytes.length) {
    const key = integer(cursor);
    const size = { 1: 8, 5: 4 }[key & 7] ?? integer(cursor);
    (found[key >> 3] ??= []).push(key & 7 ? bytes.subarray(cursor.at, (cursor.at += size)) : size);
  }
  return found;
}

function integers(bytes) {
  const [found, cursor] = [[], { bytes, at: 0 }];
  while (cursor.at < bytes.length) found.push(integer(cursor));
  return found;
}

function integer(cursor) {
  let value = 0;
  for (let scale = 1; ; scale *= 128) {
    const byte = cursor.bytes[cursor.at++];
    value += (byte & 127) * scale;
    if (!(byte & 128)) return value;
  }
}
