// Reads what packed.h writes.

/** @typedef {Record<string, string>} Packed columns by name */

/** @param {string} column */
function inflate(column) {
  const text = atob(column);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

/** @param {string} column */
export const unpackText = (column) => inflate(column).text();

/** @param {string} column */
export async function unpackNumbers(column) {
  const bytes = new Uint8Array(await inflate(column).arrayBuffer());
  const numbers = new Float64Array(bytes.length);
  let count = 0;
  for (let i = 0; i < bytes.length; i++) {
    let value = bytes[i] & 127;
    for (let scale = 128; bytes[i] > 127; scale *= 128) value += (bytes[++i] & 127) * scale;
    numbers[count++] = value;
  }
  return numbers.subarray(0, count);
}

/**
 * A column of changes, added up.
 * @param {string} column
 */
export async function unpackChanges(column) {
  const numbers = await unpackNumbers(column);
  for (let i = 0, sum = 0; i < numbers.length; i++) {
    const half = Math.floor(numbers[i] / 2);
    sum += half * 2 === numbers[i] ? half : -half - 1;
    numbers[i] = sum;
  }
  return numbers;
}
