// What the report calls kinds, phases and verdicts, for a reader who has not seen them before.
import { html, swatch } from "../../svg/script/dom.js";
import { duration, signed } from "../../svg/script/format.js";

/** @type {Map<string, string>} */
export const KINDS = new Map([
  ["code", "running code"],
  ["shader", "compiling shaders"],
  ["fault", "in page faults"],
  ["gc", "collecting garbage"],
  ["lock", "waiting for a lock"],
  ["binder", "in a call to another process"],
  ["io", "waiting for a disk"],
  ["gpu", "waiting for the GPU"],
  ["display", "waiting for the display"],
  ["cpu-wait", "ready, but without a CPU"],
  ["sleep", "asleep on a timer"],
  ["kernel", "waiting in the kernel"],
  ["unknown", "state not recorded"],
]);

/** @type {Record<string, string>} */
export const PHASE_WORDS = {
  start: "start: waiting to begin",
  ui: "ui: input, layout and drawing",
  render: "render: issuing GPU work",
  gpu: "gpu: the GPU finishes",
  loop: "one turn of the loop",
};

/** @type {Record<string, string>} */
export const VERDICT_WORDS = {
  partial: "not judged: the start, or cut off",
  "on-time": "on time",
  stuffed: "on time, but queued behind others",
  late: "late",
  dropped: "dropped",
  compositor: "shown late by the compositor",
};

/** @param {string} kind */
export const kindLook = (kind) => (KINDS.has(kind) ? `k-${kind}` : "k-other");

/** @param {string} kind */
export const kindLabel = (kind) =>
  kind
    ? html("span", { class: "kind", title: KINDS.get(kind) ?? "" }, swatch(kindLook(kind)), kind)
    : "";

/** @param {number} nanoseconds */
export const roughly = (nanoseconds) => duration(nanoseconds, 3);

/**
 * A change from what is typical, stressed where it is a twentieth of the whole.
 * @param {number} change
 * @param {number} whole
 * @param {(size: number) => string} format
 */
export const changeLabel = (change, whole, format) =>
  html(
    "span",
    { class: change > whole / 20 ? "excess strong" : "" },
    change ? signed(change, format) : "0",
  );

/**
 * A function's name in brief or, where another that is shown would read alike, in full.
 * @param {import("../../svg/script/call_tree.js").CallTree} tree
 * @param {number} name
 * @param {number[]} shown
 */
export function functionLabel({ briefNames, fullNames }, name, shown) {
  const hasTwin = shown.some((other) => other !== name && briefNames[other] === briefNames[name]);
  const text = hasTwin ? fullNames[name] : briefNames[name];
  return html("span", { title: fullNames[name] }, text === "-" ? "(no function or marker)" : text);
}
