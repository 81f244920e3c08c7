// Paints one row of the report's timeline: a thread's states, its markers, or a counter.
import { fitName, markerLook } from "../../svg/script/format.js";
import { colourOf, isOffCpu } from "../../svg/script/legend.js";
import { coloursOf } from "./canvas.js";
import { tellingNames } from "./recording.js";

/** @import { Pen } from "./canvas.js" */
/** @import { Recording, Situation } from "./recording.js" */

/** @typedef {{ begin: number, end: number, width: number }} Stretch ns, and pixels for them */

export const MARKER_HEIGHT = 15;
/** From the bottom of a lane up, after the colours of classes. */
export const STATES = ["running", "unknown", "runnable", "uninterruptible", "stopped", "sleeping"];

const PAINTS = [...Array.from({ length: 12 }, (_, colour) => `s${2 * colour}`), ...STATES];
const LABEL_CHARACTER = 6.63; // pixels

/**
 * The class that paints it: its state or, for a profiler's sample on the CPU, its class's colour.
 * @param {Situation} situation
 */
export const paintOf = ({ sched, style }) =>
  STATES.includes(sched) ? sched : `s${2 * colourOf(style)}`;

/**
 * @param {Stretch} stretch
 * @param {number} time
 */
export const xOfTime = ({ begin, end, width }, time) =>
  Math.min(Math.max((time - begin) / (end - begin), 0), 1) * width;

/**
 * Where a piece is drawn from. A clock's sample stands for the period that it ends.
 * @param {Recording} recording
 * @param {number} piece
 */
export const drawnBegin = ({ data, pieces }, piece) =>
  pieces.begin[piece] - (data.isClock && !pieces.length[piece] ? pieces.weight[piece] : 0);

/**
 * @param {Pen} pen
 * @param {string} name
 * @param {string} look
 * @param {number} left
 * @param {number} right
 * @param {number} y
 */
function paintLabel(pen, name, look, left, right, y) {
  const columns = Math.floor((right - left - 6) / LABEL_CHARACTER);
  if (columns < 4) return;
  pen.fillStyle = coloursOf(look).ink;
  pen.fillText(fitName(name, columns), left + 3, y);
}

/**
 * Each paint's weight in each column of pixels.
 * @param {Recording} recording
 * @param {number[]} ids
 * @param {Stretch} stretch
 * @param {number} columns
 */
function sumColumns(recording, ids, stretch, columns) {
  const { situation, begin, length, weight } = recording.pieces;
  const paints = Uint8Array.from(recording.situations, (it) => PAINTS.indexOf(paintOf(it)));
  const sums = new Float64Array(columns * PAINTS.length);
  const scale = columns / (stretch.end - stretch.begin);
  for (const piece of ids) {
    const from = (drawnBegin(recording, piece) - stretch.begin) * scale;
    const to = (begin[piece] + length[piece] - stretch.begin) * scale;
    const last = Math.min(Math.floor(to), columns - 1);
    for (let column = Math.max(Math.floor(from), 0); column <= last; column++) {
      const share =
        to > from ? (Math.min(to, column + 1) - Math.max(from, column)) / (to - from) : 1;
      sums[column * PAINTS.length + paints[situation[piece]]] += share * weight[piece];
    }
  }
  return sums;
}

/**
 * Names the runs of pieces in one function that are wide enough.
 * @param {Pen} pen
 * @param {Recording} recording
 * @param {number[]} ids
 * @param {Stretch} stretch
 * @param {number} y
 */
function labelRuns(pen, recording, ids, stretch, y) {
  const { pieces, tree, situations } = recording;
  let run = { node: 0, situation: situations[0], left: 0, right: 0 };
  const label = () => {
    if (run.right - run.left < 30) return;
    const [name = ""] = tellingNames(tree, run.node, isOffCpu(run.situation.style), 1);
    if (name !== "-") paintLabel(pen, name, paintOf(run.situation), run.left, run.right, y);
  };
  for (const piece of ids) {
    const [node, situation] = [pieces.node[piece], situations[pieces.situation[piece]]];
    const left = xOfTime(stretch, drawnBegin(recording, piece));
    const right = xOfTime(stretch, pieces.begin[piece] + pieces.length[piece]);
    if (node === run.node && situation.sched === run.situation.sched && left < run.right + 3) {
      run.right = right;
    } else {
      label();
      run = { node, situation, left: Math.max(left, run.right), right };
    }
  }
  label();
}

const LABELLED_PIECES = 20000; // with more, hardly a run is wide enough

/**
 * A column is as full as its time is: of a clock's weight, or else against the fullest column.
 * @param {Pen} pen
 * @param {Recording} recording
 * @param {number[]} ids
 * @param {Stretch} stretch
 * @param {number} height
 * @param {boolean} isOneThread
 */
export function paintPieces(pen, recording, ids, stretch, height, isOneThread) {
  const isShare = recording.data.isClock && isOneThread;
  const columns = Math.ceil(stretch.width / (isShare ? 1 : 2));
  const sums = sumColumns(recording, ids, stretch, columns);
  const totals = new Float64Array(columns);
  sums.forEach((sum, index) => {
    totals[Math.floor(index / PAINTS.length)] += sum;
  });
  const full = isShare ? (stretch.end - stretch.begin) / columns : Math.max(...totals);
  const pitch = stretch.width / columns;
  const floors = new Float64Array(columns).fill(height);
  PAINTS.forEach((look, paint) => {
    pen.fillStyle = coloursOf(look).fill;
    for (let column = 0; column < columns; column++) {
      const part = (height * sums[column * PAINTS.length + paint]) / Math.max(full, totals[column]);
      if (!part) continue;
      floors[column] -= part;
      const [left, right] = [Math.round(column * pitch), Math.round((column + 1) * pitch)];
      pen.fillRect(left, floors[column], right - left, part);
    }
  });
  if (isShare && ids.length < LABELLED_PIECES)
    labelRuns(pen, recording, ids, stretch, height / 2 + 4);
}

/**
 * @param {Pen} pen
 * @param {number[][]} markers
 * @param {string[]} names
 * @param {Stretch} stretch
 * @param {number} top
 */
export function paintMarkers(pen, markers, names, stretch, top) {
  /** @type {number[]} by row: where the last one ends, so that no pixel is painted twice */
  const painted = [];
  for (const [begin, length, row, name] of markers) {
    const [left, right] = [xOfTime(stretch, begin), xOfTime(stretch, begin + length)];
    if (right < painted[row]) continue;
    const y = top + row * MARKER_HEIGHT;
    pen.fillStyle = coloursOf(markerLook(names[name])).fill;
    pen.fillRect(left, y, Math.max(right - left - 1, 1), MARKER_HEIGHT - 1);
    paintLabel(pen, names[name], markerLook(names[name]), left, right, y + 11);
    painted[row] = Math.max(right, left + 1);
  }
}

/**
 * @param {Pen} pen
 * @param {number[][]} values
 * @param {Stretch} stretch
 * @param {number} height
 */
export function paintValues(pen, values, stretch, height) {
  const low = values.reduce((least, [, , value]) => Math.min(least, value), 0);
  const high = values.reduce((most, [, , value]) => Math.max(most, value), 0);
  pen.fillStyle = coloursOf("counter").fill;
  for (const [begin, length, value] of values) {
    const [left, right] = [begin, begin + length].map((time) => Math.round(xOfTime(stretch, time)));
    const part = Math.max((height * (value - low)) / (high - low || 1), 1);
    pen.fillRect(left, height - part, Math.max(right - left, 1), part);
  }
}
