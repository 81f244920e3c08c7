// The report's state, which lives in the URL's fragment so that a link shows what its sender saw.

/**
 * @typedef {"frame" | "frames" | "cause" | "time"} ScopeKey at most one is set
 * @typedef {ScopeKey | "thread" | "waits" | "colour" | "runtime" | "sort" | "search" | "full"} Key
 * @typedef {Partial<Record<Key, string>>} State
 * @typedef {(changes: State) => void} Go "" removes a key
 */

/** @type {State} */
export const NO_SCOPE = { frame: "", frames: "", cause: "", time: "" };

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
  if (isStep) location.hash = fragment;
  else location.replace(`#${fragment}`);
}
