// Everything that the report knows, unpacked from what report.c writes.
import { ROW, unpackTree } from "../../svg/script/call_tree.js";
import { isOffCpu, isOnCpu } from "../../svg/script/legend.js";
import { unpackChanges, unpackNumbers, unpackText } from "../../svg/script/packed.js";

/**
 * @typedef {object} ReportData
 * @property {boolean} isTraced
 * @property {boolean} isBlamed
 * @property {number} span in ns; 0 when the samples have no times
 * @property {number} laneLimit
 * @property {number} budget 0 when no frame is judged
 * @property {number} median
 * @property {import("../../svg/script/packed.js").Packed} packed
 */

/**
 * @typedef {object} Lane a thread's time or, after sp-blame, the part of it that a waiter needed
 * @property {string} name
 * @property {number | null} tid
 * @property {number} segment
 * @property {string} waiter "" for a thread's own time
 * @property {number | null} waiterTid
 */

/**
 * @typedef {object} Situation what pieces of time repeat
 * @property {number} lane
 * @property {number} style
 * @property {number} member
 * @property {string} sched "" for a sample on the CPU
 * @property {boolean} lasts
 * @property {string} waker
 * @property {number | null} wakerTid
 * @property {string} via
 * @property {boolean} isWork on the CPU or, where nothing is known to be, in an unknown state
 */

/**
 * @typedef {object} Hitch a slow frame, as sp-hitches explains it
 * @property {number} frame
 * @property {string} cause
 * @property {string} brief the cause as it is drawn
 * @property {string} culprit
 * @property {string} manner
 * @property {number} excess
 */

/**
 * @typedef {object} Track
 * @property {string} name
 * @property {number | null} tid of the thread on which its markers nest
 * @property {number} segment
 * @property {number[][]} markers each is begin, length, row, name
 * @property {number[][]} values each is begin, length, value
 */

/**
 * @typedef {object} Tables
 * @property {Lane[]} lanes
 * @property {Situation[]} situations
 * @property {Hitch[]} hitches
 * @property {Track[]} tracks
 * @property {string[]} markers
 */

/** @typedef {Awaited<ReturnType<typeof unpackRecording>>} Recording */

/** See frame_list.h. */
export const PACE = { normal: 0, slow: 1, partial: 2 };

/**
 * @param {import("../../svg/script/packed.js").Packed} packed
 * @param {Situation[]} situations
 */
async function unpackPieces(packed, situations) {
  const [situation, weight, samples, begin, length, node, frame] = await Promise.all([
    ...[packed.situations, packed.weights, packed.samples].map(unpackNumbers),
    ...[packed.times, packed.lengths, packed.nodes, packed.frames].map(unpackChanges),
  ]);
  for (let piece = 0; piece < weight.length; piece++)
    if (situations[situation[piece]].lasts) length[piece] ||= weight[piece];
  return {
    count: weight.length,
    situation: new Int32Array(situation),
    node: new Int32Array(node),
    /** of its node, for the table */
    name: new Int32Array(weight.length),
    /** -1 outside all frames */
    frame: new Int32Array(frame),
    weight,
    samples,
    begin,
    length,
  };
}

/** @param {import("../../svg/script/packed.js").Packed} packed */
async function unpackFrames(packed) {
  const [begin, number, length, pace, toPool] = await Promise.all([
    ...[packed.frameBegins, packed.frameNumbers].map(unpackChanges),
    ...[packed.frameLengths, packed.framePaces, packed.framePools].map(unpackNumbers),
  ]);
  // A frame's pieces belong to its pool: itself, unless frames were averaged to fit.
  const pool = Int32Array.from(toPool, (distance, frame) => frame - distance);
  const poolSize = new Int32Array(pool.length);
  for (const first of pool) poolSize[first]++;
  return { count: begin.length, begin, number, length, pace, pool, poolSize };
}

/**
 * The names that the table lists: by look, and by node where it is the outermost frame of that name
 * on its stack. All else gets the number after the last name.
 * @param {import("../../svg/script/call_tree.js").CallTree} tree
 */
function listedNames({ parent, firstChild, nextSibling, lookOf, looks, fullNames, size }) {
  const none = fullNames.length;
  const names = new Int32Array(
    looks.map(({ name, kind }) => (kind >= ROW.frame && kind !== ROW.root ? name : none)),
  );
  const open = new Int32Array(none + 1);
  const outermost = new Int32Array(size).fill(none);
  for (let node = firstChild[0]; node; ) {
    if (!open[names[lookOf[node]]]++) outermost[node] = names[lookOf[node]];
    let next = firstChild[node];
    for (; !next && node; node = parent[node]) {
      open[names[lookOf[node]]]--;
      next = nextSibling[node];
    }
    node = next;
  }
  return { names, outermost };
}

/** @param {ReportData & import("../../svg/script/legend.js").LegendData} data */
export async function unpackRecording(data) {
  /** @type {Tables} */
  const tables = JSON.parse(await unpackText(data.packed.tables));
  const [tree, pieces, frames] = await Promise.all([
    unpackTree(data.packed),
    unpackPieces(data.packed, tables.situations),
    unpackFrames(data.packed),
  ]);
  const hasStates = tables.situations.some(({ style }) => isOnCpu(style));
  for (const situation of tables.situations)
    situation.isWork = hasStates ? isOnCpu(situation.style) : !isOffCpu(situation.style);
  const briefs = new Map(tables.hitches.map(({ cause }) => [cause, cause]));
  tree.fullNames.forEach((full, name) => {
    if (briefs.has(full)) briefs.set(full, tree.briefNames[name]);
  });
  for (const hitch of tables.hitches) hitch.brief = briefs.get(hitch.cause) ?? "";
  const hitchOf = new Map(tables.hitches.map((hitch) => [hitch.frame, hitch]));
  const { names, outermost } = listedNames(tree);
  for (let piece = 0; piece < pieces.count; piece++)
    pieces.name[piece] = names[tree.lookOf[pieces.node[piece]]];
  return { data, ...tables, tree, outermost, pieces, frames, hitchOf };
}

/**
 * The names of a node's frames, from the leaf. A wait's begin at the call into the runtime.
 * @param {import("../../svg/script/call_tree.js").CallTree} tree
 * @param {number} leaf
 * @param {boolean} isWait
 * @param {number} limit
 */
export function tellingNames(tree, leaf, isWait, limit) {
  let node = leaf;
  while (isWait && tree.look(node).kind === ROW.runtimeFrame) node = tree.parent[node];
  if (tree.look(node).kind !== ROW.frame) node = leaf;
  const names = [];
  for (
    ;
    node && tree.look(node).kind >= ROW.frame && names.length < limit;
    node = tree.parent[node]
  )
    names.push(tree.briefNames[tree.look(node).name]);
  return names;
}

/**
 * How a frame was held up, as in "audio: it took the CPU"; "" when that is not known.
 * @param {Hitch} hitch
 */
export const culpritPhrase = ({ culprit, manner }) => [culprit, manner].filter(Boolean).join(": ");
