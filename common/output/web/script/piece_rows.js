// Sums pieces of time into a timeline's row: a stack of boxes for each pixel, and labels over them.
import { plainName } from "../../svg/script/chart.js";
import { colourOf, isOnCpu } from "../../svg/script/legend.js";
import { namesAbove } from "./recording.js";
import { kindLook } from "./words.js";

/** @import { Item } from "../../svg/script/chart.js" */
/** @import { Recording, Situation } from "./recording.js" */

/** @typedef {{ begin: number, end: number, width: number }} Stretch ns, and pixels for them */

export const STATES = ["running", "unknown", "runnable", "uninterruptible", "stopped", "sleeping"];
const WAITERS_KINDS = ["lock", "binder", "io", "gpu", "display", "cpu-wait"];
const NO_NAME = plainName("");
const LABELLED_PIECES = 20000; // with more, hardly a run is wide enough
const LEAST_LABEL_WIDTH = 30; // pixels
const LABEL_GAP = 12; // a shorter interruption does not end a run

/**
 * Its kind, as seen from a lane. A thread that holds another up is itself only running, or trying to.
 * @param {Situation} situation
 * @param {number | null} lane
 */
export function kindIn({ kind, style, sched, thread, waiter }, lane) {
  if (lane !== thread || lane === waiter || !WAITERS_KINDS.includes(kind)) return kind;
  if (isOnCpu(style)) return "code";
  return sched === "runnable" ? "cpu-wait" : kind;
}

/**
 * The class that paints it: its kind, its state or, for a sample on the CPU, its class's colour.
 * On the lane of a thread that another held up, it is pale.
 * @param {Situation} situation
 * @param {number | null} lane
 */
export function paintOf(situation, lane) {
  const { sched, style, thread, via } = situation;
  const kind = kindIn(situation, lane);
  const look = kind ? kindLook(kind) : STATES.includes(sched) ? sched : `s${2 * colourOf(style)}`;
  return lane !== null && lane !== thread && via !== "gpu" ? `${look} waiting` : look;
}

/**
 * Where a piece is drawn from. A clock's sample stands for the period that it ends.
 * @param {Recording} recording
 * @param {number} piece
 */
export const drawnBegin = ({ data, pieces }, piece) =>
  pieces.begin[piece] - (data.isClock && !pieces.length[piece] ? pieces.weight[piece] : 0);

/**
 * By look: its weight in each column.
 * @param {Recording} recording
 * @param {number[]} ids
 * @param {number | null} lane
 * @param {Stretch} stretch with a column for each pixel
 */
function sumColumns(recording, ids, lane, stretch) {
  const { situation, begin, length, weight } = recording.pieces;
  const scale = stretch.width / (stretch.end - stretch.begin);
  /** @type {Map<string, Float64Array>} */
  const byLook = new Map();
  /** @type {Float64Array[]} */
  const bySituation = new Array(recording.situations.length);
  /** @param {string} look */
  const sumsOf = (look) => {
    const sums = byLook.get(look) ?? new Float64Array(stretch.width);
    byLook.set(look, sums);
    return sums;
  };
  for (const piece of ids) {
    bySituation[situation[piece]] ??= sumsOf(paintOf(recording.situations[situation[piece]], lane));
    const sums = bySituation[situation[piece]];
    const from = (drawnBegin(recording, piece) - stretch.begin) * scale;
    const to = (begin[piece] + length[piece] - stretch.begin) * scale;
    const last = Math.min(Math.floor(to), stretch.width - 1);
    for (let column = Math.max(Math.floor(from), 0); column <= last; column++) {
      const share =
        to > from ? (Math.min(to, column + 1) - Math.max(from, column)) / (to - from) : 1;
      sums[column] += share * weight[piece];
    }
  }
  /** @param {string} look */
  const rank = (look) => STATES.indexOf(look) + 1;
  return [...byLook].sort(([a], [b]) => rank(a) - rank(b) || (a < b ? -1 : 1));
}

/**
 * Names the runs of pieces in one function that are wide enough.
 * @param {Recording} recording
 * @param {number[]} ids
 * @param {number} lane
 * @param {Stretch} stretch
 * @param {number} y
 */
function labelRuns(recording, ids, lane, stretch, y) {
  const { pieces, tellingNode, tree, situations, threads } = recording;
  const pixel = (stretch.end - stretch.begin) / stretch.width;
  /** @type {{ begin: number, end: number, look: string, name: string }[]} */
  const runs = [];
  /** @type {Map<string, number>} by look and name: its last run */
  const latest = new Map();
  for (const piece of ids) {
    const situation = situations[pieces.situation[piece]];
    const look = paintOf(situation, lane);
    const waits = situation.via === "preemption" ? "preempted by" : "waits for";
    const name = look.endsWith("waiting")
      ? `${waits} ${threads[situation.thread].name}`
      : (namesAbove(tree, tellingNode[piece], 1)[0] ?? "");
    const [begin, end] = [drawnBegin(recording, piece), pieces.begin[piece] + pieces.length[piece]];
    const same = latest.get(`${look} ${name}`) ?? -1;
    if (
      runs[same]?.name === name &&
      runs[same].look === look &&
      begin < runs[same].end + LABEL_GAP * pixel
    ) {
      runs.length = same + 1;
      runs[same].end = end;
    } else {
      const run = { begin: Math.max(begin, runs.at(-1)?.end ?? begin), end, look, name };
      latest.set(`${look} ${name}`, runs.push(run) - 1);
    }
  }
  return runs
    .filter(({ begin, end }) => end - begin > LEAST_LABEL_WIDTH * pixel)
    .map(({ begin, end, look, name }) => ({
      begin,
      end,
      boxes: [{ name: plainName(name), value: 0, look, top: y, height: 0, isLabelled: true }],
    }));
}

/**
 * In a thread's lane of a clock, a column is as full as its time is. Otherwise the fullest is full.
 * @param {Recording} recording
 * @param {number[]} ids
 * @param {number | null} lane null for all threads together
 * @param {Stretch} stretch
 * @param {number} height
 * @returns {Item[]}
 */
export function pieceItems(recording, ids, lane, stretch, height) {
  const isShare = recording.data.isClock && lane !== null;
  const isSparse = ids.length < LABELLED_PIECES;
  const width = Math.ceil(stretch.width / (isShare && isSparse ? 1 : 3));
  const pitch = (stretch.end - stretch.begin) / width;
  const looks = sumColumns(recording, ids, lane, { begin: stretch.begin, end: stretch.end, width });
  const totals = Array.from({ length: width }, (_, at) =>
    looks.reduce((sum, [, it]) => sum + it[at], 0),
  );
  const full = isShare ? pitch : Math.max(...totals);
  /** @type {Item[]} */
  const items = [];
  totals.forEach((total, column) => {
    const boxes = [];
    let [sum, floor] = [0, height];
    for (const [look, sums] of looks) {
      sum += sums[column];
      const top = height - Math.ceil((height * sum) / Math.max(full, total) - 0.01);
      if (top < floor) boxes.push({ name: NO_NAME, value: 0, look, top, height: floor - top });
      floor = top;
    }
    const [begin, last] = [stretch.begin + column * pitch, items.at(-1)];
    const isSame =
      last?.boxes.length === boxes.length &&
      boxes.every(({ look, top }, i) => look === last.boxes[i].look && top === last.boxes[i].top);
    if (isSame) last.end = begin + pitch;
    else items.push({ begin, end: begin + pitch, boxes });
  });
  return isShare && isSparse
    ? [...items, ...labelRuns(recording, ids, lane, stretch, height / 2)]
    : items;
}
