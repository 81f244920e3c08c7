// Everything that the report knows, unpacked from what report.c writes.
import { ROW, unpackTree } from "../../svg/script/call_tree.js";
import { readRows } from "../../svg/script/chart.js";
import { isOffCpu, isOnCpu } from "../../svg/script/legend.js";
import { unpackChanges, unpackNumbers, unpackText } from "../../svg/script/packed.js";
import { threadKey } from "./handovers.js";

/** @import { CallTree } from "../../svg/script/call_tree.js" */
/** @import { Packed } from "../../svg/script/packed.js" */

/**
 * @typedef {object} ReportData
 * @property {boolean} isTraced
 * @property {boolean} isBlamed
 * @property {boolean} hasPaths whether pieces lie in frames
 * @property {boolean} hasBudget which then replaces the deadlines
 * @property {number} span in ns; 0 when the samples have no times
 * @property {number} laneLimit
 * @property {Packed} packed
 */

/** @typedef {{ name: string, place: string, tid: number | null, segment: number }} Thread */

/**
 * @typedef {object} Situation what pieces of time repeat
 * @property {number} thread whose time it is
 * @property {number} waiter the same, unless sp-blame says that it held another up
 * @property {number} style
 * @property {number} member
 * @property {string} sched "" for a sample on the CPU
 * @property {boolean} lasts
 * @property {string} waker
 * @property {number | null} wakerTid
 * @property {string} via
 * @property {string} kind
 * @property {string} phase
 * @property {string} waitsOn
 * @property {boolean} isWork on the CPU or, where nothing is known to be, in an unknown state
 */

/**
 * @typedef {object} Hitch a slow frame, as sp-hitches explains it
 * @property {number} frame
 * @property {number} lost against a typical frame
 * @property {number} over its deadline or budget
 * @property {number} excess of its cause
 * @property {string} cause
 * @property {string} brief the cause as it is drawn
 * @property {string} kind
 * @property {string} culprit
 * @property {string} jank
 * @property {string} sentence
 */

/** @typedef {Pick<Hitch, "cause" | "brief" | "kind" | "sentence" | "lost"> & { frames: number[] }} Group */
/** @typedef {{ headline: string, series: number[], groups: Group[], remarks: string[] }} Process */

/**
 * @typedef {object} Tables
 * @property {Thread[]} threads
 * @property {Situation[]} situations
 * @property {{ id: number, brief: string, typical: number, budget: number, slow: number }[]} surfaces by series
 * @property {Hitch[]} hitches
 * @property {Process[]} processes the worst first
 * @property {import("../../svg/script/chart.js").Chart} frameChart a row for each series
 * @property {import("../../svg/script/chart.js").Chart} trackChart
 */

/** @typedef {Awaited<ReturnType<typeof unpackRecording>>} Recording */

/** See report_tables.c and frame_record.h. */
export const FLAG = { slow: 1, typical: 2, seen: 4, first: 8, unfinished: 16 };
export const VERDICTS = ["partial", "on-time", "stuffed", "late", "dropped", "compositor"];
const PHASES = ["start", "ui", "render", "gpu", "loop"];
const PHASE_FIELDS = 3;
const LEAST_POOL = 3; // threads

/**
 * @param {Packed} packed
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
    /** -1 outside all frames */
    frame: new Int32Array(frame),
    weight,
    samples,
    begin,
    length,
  };
}

/** @param {Packed} packed */
async function unpackFrames(packed) {
  const names = "Series Numbers Lengths Verdicts Flags Deadlines GpuTimes Vsyncs PhaseCounts Pools";
  const [begin, phases, ...columns] = await Promise.all([
    unpackChanges(packed.frameBegins),
    unpackNumbers(packed.phases),
    ...names.split(" ").map((name) => unpackNumbers(packed[`frame${name}`])),
  ]);
  const [series, number, length, verdict, flags, deadline, gpuTime, vsync, counts, toPool] =
    columns;
  // A frame's pieces belong to its pool: itself, unless frames were averaged to fit.
  const pool = Int32Array.from(begin, (_, frame) => frame - (toPool[frame] ?? 0));
  const poolSize = new Int32Array(pool.length);
  for (const first of pool) poolSize[first]++;
  const firstPhase = new Int32Array(begin.length + 1);
  counts.forEach((count, frame) => {
    firstPhase[frame + 1] = firstPhase[frame] + PHASE_FIELDS * count;
  });
  /** @param {number} frame */
  const phasesOf = (frame) => {
    const list = [];
    let time = begin[frame];
    for (let at = firstPhase[frame]; at < firstPhase[frame + 1]; at += PHASE_FIELDS) {
      const [kind, length, tid] = phases.subarray(at, at + PHASE_FIELDS);
      list.push({ name: PHASES[kind], begin: time, end: time + length, tid: tid - 1 });
      time += length;
    }
    return list;
  };
  return {
    count: begin.length,
    /** -1 for a row that is no frame */
    series: Int32Array.from(series, (it) => it - 1),
    /** -1 when unknown */
    gpuTime: gpuTime.map((it) => it - 1),
    /** after its beginning; 0 when it has none */
    deadline,
    ...{ begin, number, length, verdict, flags, vsync, pool, poolSize, phasesOf },
  };
}

/**
 * The names that the table lists: by look, and by node where it is the outermost frame of that name
 * on its stack. All else gets the number after the last name.
 * @param {CallTree} tree
 */
function listedNames({ parent, firstChild, nextSibling, lookOf, looks, fullNames, size }) {
  const none = fullNames.length;
  const listed = new Int32Array(
    looks.map(({ name, kind }) => (kind >= ROW.frame && kind !== ROW.root ? name : none)),
  );
  const open = new Int32Array(none + 1);
  const outermost = new Int32Array(size).fill(none);
  for (let node = firstChild[0]; node; ) {
    if (!open[listed[lookOf[node]]]++) outermost[node] = listed[lookOf[node]];
    let next = firstChild[node];
    for (; !next && node; node = parent[node]) {
      open[listed[lookOf[node]]]--;
      next = nextSibling[node];
    }
    node = next;
  }
  return { listed, outermost };
}

/**
 * Of a wait: the function that called into the kernel or a system library, or else the leaf.
 * @param {CallTree} tree
 * @param {number} leaf
 */
function waitingNode(tree, leaf) {
  let node = leaf;
  while (tree.look(node).kind === ROW.runtimeFrame) node = tree.parent[node];
  return tree.look(node).kind === ROW.frame ? node : leaf;
}

/**
 * A pool of workers that only held others up gets one lane, since a path is on one at a time.
 * @param {Tables} tables
 */
function poolWorkers({ threads, situations, trackChart }) {
  const waiters = new Set(situations.map(({ waiter }) => waiter));
  const marked = new Set(trackChart.rows.map(threadKey));
  /** @type {Map<string, number[]>} */
  const pools = new Map();
  threads.forEach((thread, index) => {
    if (waiters.has(index) || marked.has(threadKey(thread))) return;
    const key = `${thread.segment} ${thread.name}`;
    pools.set(key, [...(pools.get(key) ?? []), index]);
  });
  const firstOf = [...threads.keys()];
  for (const pool of [...pools.values()].filter(({ length }) => length >= LEAST_POOL)) {
    threads[pool[0]].place = `${pool.length} threads of this name`;
    for (const index of pool) firstOf[index] = pool[0];
  }
  for (const situation of situations) situation.thread = firstOf[situation.thread];
}

/** @param {ReportData & import("../../svg/script/legend.js").LegendData} data */
export async function unpackRecording(data) {
  /** @type {Tables} */
  const tables = JSON.parse(await unpackText(data.packed.tables));
  const { situations, frameChart, trackChart } = tables;
  const [tree, pieces, frames] = await Promise.all([
    unpackTree(data.packed),
    unpackPieces(data.packed, situations),
    unpackFrames(data.packed),
  ]);
  poolWorkers(tables);
  const hasStates = situations.some(({ style }) => isOnCpu(style));
  for (const situation of situations)
    situation.isWork = hasStates ? isOnCpu(situation.style) : !isOffCpu(situation.style);
  /** By piece: the node that it is named after. */
  const tellingNode = pieces.node.map((node, piece) =>
    isOffCpu(situations[pieces.situation[piece]].style) ? waitingNode(tree, node) : node,
  );
  const charts = readRows(frameChart);
  const series = frameChart.axis.series.map((it, index) => ({
    ...it,
    ...tables.surfaces[index],
    chart: charts[index],
    process: tables.processes.find((process) => process.series.includes(index)),
    /** @type {number[]} */
    rows: [],
  }));
  frames.series.forEach((index, frame) => {
    series[index]?.rows.push(frame);
  });
  const hitchOf = new Map(tables.hitches.map((hitch) => [hitch.frame, hitch]));
  const tracks = readRows(trackChart);
  const unpacked = { tree, pieces, tellingNode, frames, series, hitchOf, tracks };
  return { data, ...tables, ...unpacked, ...listedNames(tree) };
}

/**
 * The names of a node's frames, from itself to its callers.
 * @param {CallTree} tree
 * @param {number} leaf
 * @param {number} limit
 */
export function namesAbove(tree, leaf, limit) {
  const names = [];
  for (let node = leaf; node && tree.look(node).kind >= ROW.frame; node = tree.parent[node]) {
    const name = tree.briefNames[tree.look(node).name];
    if (name !== "-" && names.push(name) === limit) break;
  }
  return names;
}
