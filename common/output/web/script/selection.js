// Which pieces of time the address selects, and their sums.
import { counted, duration, grouped } from "../../svg/script/format.js";
import { STYLE_COUNT } from "../../svg/script/legend.js";
import { PACE } from "./recording.js";

/** @import { Recording } from "./recording.js" */

/**
 * @typedef {object} Scope
 * @property {string} title
 * @property {number} begin
 * @property {number} end
 * @property {number[] | null} frames in order; null for all the time from `begin` to `end`
 * @property {boolean} isWhole
 */

/**
 * @typedef {object} Pieces those in a scope
 * @property {Int32Array} ids
 * @property {Float64Array} weights of their parts in it
 */

/**
 * @typedef {object} Filter
 * @property {number | null} lane the only one that counts
 * @property {number[] | null} waiters the lanes whose waits count; null for all
 */

/**
 * @param {Recording} recording
 * @param {number[]} chosen
 * @param {string} title
 * @returns {Scope}
 */
function scopeOfFrames({ frames }, chosen, title) {
  const begin = frames.begin[chosen[0]];
  const end = chosen.reduce((last, it) => Math.max(last, frames.begin[it] + frames.length[it]), 0);
  return { title, begin, end: Math.max(end, begin + 1), frames: chosen, isWhole: false };
}

/** @param {string | undefined} text "12", or "12-30" */
function parseRange(text = "") {
  const [, first, last = first] = text.match(/^(\d+)(?:-(\d+))?$/) ?? [];
  return [Number(first), Number(last)];
}

/**
 * An address that names nothing selects everything.
 * @param {Recording} recording
 * @param {import("./address.js").State} state
 * @returns {Scope}
 */
export function scopeOf(recording, state) {
  const { data, frames, hitches } = recording;
  const slow = hitches
    .filter(({ cause }) => state.frames === "slow" || cause === state.cause)
    .map(({ frame }) => frame);
  if (slow.length) {
    const reason = state.cause ? ` caused by ${state.cause}` : "";
    return scopeOfFrames(recording, slow, counted(slow.length, "slow frame") + reason);
  }
  const [first, typedLast] = parseRange(state.frame ?? state.frames);
  const last = Math.min(typedLast, frames.count - 1);
  if (first <= last) {
    const [from, to] = [first, last].map((frame) => grouped(frames.number[frame]));
    const chosen = Array.from({ length: last - first + 1 }, (_, index) => first + index);
    return scopeOfFrames(
      recording,
      chosen,
      first < last ? `Frames ${from} to ${to}` : `Frame ${from}`,
    );
  }
  const [begin, typedEnd] = parseRange(state.time);
  const end = Math.min(typedEnd, data.span);
  if (begin < end) {
    const title = `${duration(end - begin)} from ${duration(begin, 7)}`;
    return { title, begin, end, frames: null, isWhole: false };
  }
  return { title: "The whole recording", begin: 0, end: data.span, frames: null, isWhole: true };
}

/**
 * A piece is in a frame by its label, and in a stretch of time by the share that overlaps it.
 * @param {Recording} recording
 * @param {Scope} scope
 * @returns {Pieces}
 */
export function piecesIn({ pieces, frames }, scope) {
  const { begin, length, weight, frame } = pieces;
  const chosenIn = new Int32Array(frames.count);
  for (const chosen of scope.frames ?? []) chosenIn[frames.pool[chosen]]++;
  const ids = new Int32Array(pieces.count);
  const weights = new Float64Array(pieces.count);
  let count = 0;
  for (let piece = 0; piece < pieces.count; piece++) {
    let part = weight[piece];
    if (scope.frames) {
      if (!chosenIn[frame[piece]]) continue;
      part *= chosenIn[frame[piece]] / frames.poolSize[frame[piece]];
    } else if (!scope.isWhole) {
      const overlap =
        Math.min(begin[piece] + length[piece], scope.end) - Math.max(begin[piece], scope.begin);
      if (overlap > 0) part *= overlap / length[piece];
      else if (length[piece] || begin[piece] < scope.begin || begin[piece] >= scope.end) continue;
    }
    ids[count] = piece;
    weights[count++] = part;
  }
  return { ids: ids.subarray(0, count), weights: weights.subarray(0, count) };
}

/**
 * How many frames a scope amounts to, counting parts.
 * @param {Recording} recording
 * @param {Scope} scope
 */
export function framesIn({ frames }, scope) {
  if (scope.frames) return scope.frames.length;
  return frames.begin.reduce((sum, begin, frame) => {
    const overlap =
      Math.min(begin + frames.length[frame], scope.end) - Math.max(begin, scope.begin);
    return overlap > 0 ? sum + overlap / frames.length[frame] : sum;
  }, 0);
}

/**
 * The whole frames within the budget, whose mean is the typical frame; null when there are none.
 * @param {Recording} recording
 */
export function typicalScope(recording) {
  const { frames, data } = recording;
  const normal = [...frames.pace.keys()].filter((frame) => frames.pace[frame] === PACE.normal);
  return data.budget && normal.length ? scopeOfFrames(recording, normal, "") : null;
}

/** @typedef {ReturnType<typeof addUp>} Sums */

/**
 * The weights by node and by name. A recursive function's total counts each sample once.
 * @param {Recording} recording
 * @param {Pieces} chosen
 * @param {Filter} filter
 * @param {Float64Array} weight by node, to be overwritten; a new one would cost more than the sums
 */
export function addUp(recording, chosen, filter, weight) {
  const { data, tree, pieces, situations, outermost } = recording;
  const { situation, node, name } = pieces;
  const { ids, weights } = chosen;
  const isKept = keptSituations(recording, filter);
  const [self, total] = [0, 1].map(() => new Float64Array(tree.fullNames.length + 1));
  const bySituation = new Float64Array(situations.length);
  weight.fill(0);
  for (let i = 0; i < ids.length; i++) {
    const piece = ids[i];
    if (!isKept[situation[piece]]) continue;
    weight[node[piece]] += weights[i];
    self[name[piece]] += weights[i];
    bySituation[situation[piece]] += weights[i];
  }
  sumUpByName(tree.parent, outermost, weight, total);
  const styles = new Float64Array(STYLE_COUNT);
  const members = new Float64Array(data.members.length);
  situations.forEach(({ style, member }, index) => {
    styles[style] += bySituation[index];
    members[member] += bySituation[index];
  });
  return { weight, self, total, styles, members };
}

/**
 * @param {Int32Array} parent
 * @param {Int32Array} outermost
 * @param {Float64Array} weight
 * @param {Float64Array} total
 */
function sumUpByName(parent, outermost, weight, total) {
  for (let node = parent.length - 1; node > 0; node--) {
    const sum = weight[node];
    if (sum === 0) continue;
    weight[parent[node]] += sum;
    total[outermost[node]] += sum;
  }
}

/**
 * @param {Recording} recording
 * @param {Filter} filter
 */
const keptSituations = ({ situations }, filter) =>
  Uint8Array.from(situations, ({ lane, isWork }) =>
    Number((filter.lane ?? lane) === lane && (isWork || (filter.waiters?.includes(lane) ?? true))),
  );

/**
 * By node, with its callees'.
 * @param {Recording} recording
 * @param {Pieces} chosen
 * @param {Filter} filter
 */
export function countSamples(recording, { ids, weights }, filter) {
  const { tree, pieces } = recording;
  const isKept = keptSituations(recording, filter);
  const samples = new Float64Array(tree.size);
  for (let i = 0; i < ids.length; i++) {
    const piece = ids[i];
    const share = weights[i] / (pieces.weight[piece] || 1);
    if (isKept[pieces.situation[piece]])
      samples[pieces.node[piece]] += Math.ceil(pieces.samples[piece] * share);
  }
  return tree.sumUp(samples);
}

/**
 * Where several threads are shown, most waits are those of idle ones, and would bury the work. So
 * only the threads that wait in the chosen frames' cause count or, with no cause, those that work.
 * @param {Recording} recording
 * @param {Scope} scope
 * @param {Pieces} chosen
 * @returns {Filter["waiters"]}
 */
export function waitersThatMatter(
  { data, lanes, tree, pieces, situations, hitchOf },
  scope,
  chosen,
) {
  const hasWork = situations.some(({ isWork }) => isWork);
  if (data.isBlamed || lanes.length === 1 || !hasWork) return null;
  const [cause, ...others] = new Set(scope.frames?.map((frame) => hitchOf.get(frame)?.cause));
  if (cause === undefined || others.length) return [];
  const evidence = new Float64Array(lanes.length);
  chosen.ids.forEach((piece, i) => {
    const { lane, isWork } = situations[pieces.situation[piece]];
    let node = pieces.node[piece];
    while (node && tree.fullNames[tree.look(node).name] !== cause) node = tree.parent[node];
    if (cause && node) evidence[lane] += isWork ? -chosen.weights[i] : chosen.weights[i];
    else if (!cause && isWork) evidence[lane] += chosen.weights[i];
  });
  const most = evidence.reduce((a, b) => Math.max(a, b), 0);
  return [...lanes.keys()].filter((lane) => evidence[lane] > most / 4);
}
