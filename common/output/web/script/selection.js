// The pieces of time in a scope, and their sums.
import { STYLE_COUNT } from "../../svg/script/legend.js";

/** @import { Recording } from "./recording.js" */
/** @import { Scope } from "./scope.js" */

/**
 * @typedef {object} Pieces those in a scope
 * @property {Int32Array} ids
 * @property {Float64Array} weights of their parts in it
 */

/**
 * @typedef {object} Filter
 * @property {number | null} thread the only one that counts
 * @property {number[] | null} waiters the threads whose waits count; null for all
 * @property {boolean} foldsRuntime a wait then belongs to the function that called the runtime
 */

/**
 * A piece is in a frame by its label, and in a stretch of time by the share that overlaps it.
 * @param {Recording} recording
 * @param {Scope} scope
 * @returns {Pieces}
 */
export function piecesIn({ data, pieces, frames }, scope) {
  const { begin, length, weight, frame } = pieces;
  const chosenIn = new Int32Array(frames.count);
  for (const chosen of scope.frames ?? []) chosenIn[frames.pool[chosen]]++;
  const ids = new Int32Array(pieces.count);
  const weights = new Float64Array(pieces.count);
  let count = 0;
  for (let piece = 0; piece < pieces.count; piece++) {
    let part = weight[piece];
    if (scope.frames && data.hasPaths) {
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
 * By situation: whether the filter keeps it.
 * @param {Recording} recording
 * @param {Filter} filter
 */
export const keptSituations = ({ situations }, filter) =>
  Uint8Array.from(situations, ({ thread, isWork }) =>
    Number(
      (filter.thread ?? thread) === thread &&
        (isWork || (filter.waiters?.includes(thread) ?? true)),
    ),
  );

/**
 * By piece: the node whose own time it is.
 * @param {Recording} recording
 * @param {Filter} filter
 */
export const ownersOf = ({ pieces, tellingNode }, filter) =>
  filter.foldsRuntime ? tellingNode : pieces.node;

/** @typedef {ReturnType<typeof addUp>} Sums */

/**
 * The weights by node and by name. A recursive function's total counts each sample once.
 * @param {Recording} recording
 * @param {Pieces} chosen
 * @param {Filter} filter
 * @param {Float64Array} weight by node, to be overwritten; a new one would cost more than the sums
 */
export function addUp(recording, { ids, weights }, filter, weight) {
  const { data, tree, pieces, situations, listed, outermost } = recording;
  const { situation, node } = pieces;
  const { parent, lookOf } = tree;
  const isKept = keptSituations(recording, filter);
  const owners = ownersOf(recording, filter);
  const [self, total] = [0, 1].map(() => new Float64Array(tree.fullNames.length + 1));
  const bySituation = new Float64Array(situations.length);
  weight.fill(0);
  for (let i = 0; i < ids.length; i++) {
    const piece = ids[i];
    if (!isKept[situation[piece]]) continue;
    weight[node[piece]] += weights[i];
    self[listed[lookOf[owners[piece]]]] += weights[i];
    bySituation[situation[piece]] += weights[i];
  }
  sumUpByName(parent, outermost, weight, total);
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
  { data, threads, tree, pieces, situations, hitchOf },
  scope,
  chosen,
) {
  const hasWork = situations.some(({ isWork }) => isWork);
  if (data.isBlamed || threads.length === 1 || !hasWork) return null;
  const [cause, ...others] = new Set(scope.frames?.map((frame) => hitchOf.get(frame)?.cause));
  if (cause === undefined || others.length) return [];
  const evidence = new Float64Array(threads.length);
  chosen.ids.forEach((piece, i) => {
    const { thread, isWork } = situations[pieces.situation[piece]];
    let node = pieces.node[piece];
    while (node && tree.fullNames[tree.look(node).name] !== cause) node = tree.parent[node];
    if (cause && node) evidence[thread] += isWork ? -chosen.weights[i] : chosen.weights[i];
    else if (!cause && isWork) evidence[thread] += chosen.weights[i];
  });
  const most = evidence.reduce((a, b) => Math.max(a, b), 0);
  return [...threads.keys()].filter((thread) => evidence[thread] > most / 4);
}
