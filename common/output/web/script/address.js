// The report's state, which lives in the URL's fragment so that a link shows what its sender saw.

/**
 * @typedef {"frame" | "frames" | "cause" | "group" | "time"} ScopeKey
 * @typedef {"search" | "full" | "regex" | "class" | "zoom" | "function" | "colour" | "sort"} ViewKey
 * @typedef {"surface" | ScopeKey | "thread" | "waits" | "runtime" | "order" | ViewKey} Key
 * @typedef {Partial<Record<Key, string>>} State
 * @typedef {(changes: State) => void} Go "" removes a key
 */

/** @type {State} a zoom belongs to its selection */
export const NO_SCOPE = { frame: "", frames: "", cause: "", group: "", time: "", zoom: "" };

/** @returns {State} */
export const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/**
 * @param {State} changes
 * @param {boolean} isStep whether Back should undo it
 */
export function changeAddress(changes, isStep) {
  const entries = Object.entries({ ...readAddress(), ...changes }).filter(([, value]) => value);
  const fragment = new URLSearchParams(entries).toString();
  if (fragment === location.hash.slice(1)) return;
  // An empty fragment would scroll to the top.
  if (isStep) location.hash = fragment || "-";
  else location.replace(`#${fragment || "-"}`);
}

/**
 * @param {number} begin
 * @param {number} end
 * @returns {State}
 */
export const timeAddress = (begin, end) => ({
  ...NO_SCOPE,
  time: `${Math.floor(begin)}-${Math.ceil(end)}`,
});

/**
 * Frames go by their numbers, on a surface that is named where there are several.
 * @param {import("./recording.js").Recording} recording
 * @param {number} first a row of the table
 * @returns {State}
 */
export function frameAddress({ frames, series }, first, last = first) {
  const [from, to] = [frames.number[first], frames.number[last]];
  const surface = series.length > 1 ? String(frames.series[first] + 1) : "";
  const key = from === to ? { frame: String(from) } : { frames: `${from}-${to}` };
  return { ...NO_SCOPE, surface, ...key };
}
