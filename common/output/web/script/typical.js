// What the selection is compared with. As in sp-hitches, each figure is its median over the frames
// that the table of frames calls typical, on the same surface.
import { FLAG } from "./recording.js";
import { keptSituations, ownersOf } from "./selection.js";

/** @import { Recording } from "./recording.js" */
/** @import { Filter } from "./selection.js" */

/** @typedef {(ids: number[], add: (key: number, weight: number) => void) => void} Measure of a frame's pieces */
/** @typedef {(key: number) => number} Usual the weight of a key in as many typical frames */

/**
 * The pieces of each typical frame, or pool of them. Where every frame must have had some, one that
 * has none was filtered out of the input, and says nothing.
 * @param {Recording} recording
 * @param {number} surface
 */
function typicalFrames({ data, frames, series, pieces, situations }, surface) {
  /** @type {Map<number, number[]>} */
  const idsOf = new Map();
  for (const { rows } of series.filter(({ id }) => id === surface))
    for (const frame of rows)
      if (frames.flags[frame] & FLAG.typical) idsOf.set(frames.pool[frame], []);
  for (let piece = 0; piece < pieces.count; piece++) idsOf.get(pieces.frame[piece])?.push(piece);
  const all = [...idsOf].map(([pool, ids]) => ({ size: frames.poolSize[pool], ids }));
  const filled = all.filter(({ ids }) => ids.length);
  const isGapless = data.isTraced || situations.some(({ lasts }) => lasts);
  return isGapless || !filled.length ? filled : all;
}

/**
 * By nearest rank, as in percentile.h. A key that most frames lack has the median 0, and no entry.
 * @param {ReturnType<typeof typicalFrames>} frames
 * @param {number} keys
 * @param {Measure} measure
 */
function medians(frames, keys, measure) {
  const count = frames.reduce((sum, { size }) => sum + size, 0);
  const fromTop = count - Math.ceil(count / 2) + 1;
  const holders = new Int32Array(keys);
  /** @type {number[]} */
  const metKeys = [];
  /** @type {number[]} */
  const metWeights = [];
  let framesLeft = count;
  for (const { size, ids } of frames) {
    measure(ids, (key, weight) => {
      if (holders[key] + framesLeft < fromTop) return;
      holders[key] += size;
      for (let i = 0; i < size; i++) {
        metKeys.push(key);
        metWeights.push(weight / size);
      }
    });
    framesLeft -= size;
  }
  /** @type {Map<number, number[]>} */
  const values = new Map();
  metKeys.forEach((key, i) => {
    if (holders[key] < fromTop) return;
    if (!values.has(key)) values.set(key, []);
    values.get(key)?.push(metWeights[i]);
  });
  /** @param {number[]} all */
  const median = (all) => Float64Array.from(all).sort().at(-fromTop) ?? 0;
  return new Map([...values].map(([key, all]) => [key, median(all)]));
}

/**
 * Its keys are the nodes, then each name's self, and then each name's total.
 * @param {Recording} recording
 * @param {Filter} filter
 */
function stackMeasure(recording, filter) {
  const { tree, pieces, listed, outermost } = recording;
  const names = tree.fullNames.length + 1;
  const isKept = keptSituations(recording, filter);
  const owners = ownersOf(recording, filter);
  const sums = new Float64Array(tree.size + 2 * names);
  const isMet = new Uint8Array(sums.length);
  const { parent, lookOf, size } = tree;
  /** A node's caller comes before it. */
  const met = new Int32Array(sums.length);
  let metCount = 0;
  /** @type {(key: number, weight: number) => void} */
  const count = (key, weight) => {
    if (!isMet[key]) met[metCount++] = key;
    isMet[key] = 1;
    sums[key] += weight;
  };
  /** @param {number} leaf */
  const meetCallers = (leaf) => {
    for (let node = leaf; !isMet[node]; node = parent[node]) metCount++;
    for (let node = leaf, at = metCount; !isMet[node]; node = parent[node]) {
      met[--at] = node;
      isMet[node] = 1;
    }
  };
  /** @type {Measure} */
  const measure = (ids, add) => {
    metCount = 0;
    count(0, 0);
    for (const piece of ids) {
      if (!isKept[pieces.situation[piece]]) continue;
      meetCallers(pieces.node[piece]);
      sums[pieces.node[piece]] += pieces.weight[piece];
      count(size + listed[lookOf[owners[piece]]], pieces.weight[piece]);
    }
    for (let i = metCount - 1; i > 0; i--) {
      if (met[i] >= size) continue;
      sums[parent[met[i]]] += sums[met[i]];
      count(size + names + outermost[met[i]], sums[met[i]]);
    }
    for (let i = 0; i < metCount; i++) {
      add(met[i], sums[met[i]]);
      sums[met[i]] = isMet[met[i]] = 0;
    }
  };
  return { keys: sums.length, measure };
}

export class Typical {
  /** @type {Map<number, ReturnType<typeof typicalFrames>>} by surface */
  frames = new Map();
  /** @type {Map<string, Map<number, number>>} by surface and question */
  known = new Map();

  /** @param {Recording} recording */
  constructor(recording) {
    this.recording = recording;
  }

  /**
   * Null unless every frame of the scope has typical ones to be compared with.
   * @param {import("./scope.js").Scope} scope
   * @param {string} question names the measure
   * @param {() => { keys: number, measure: Measure }} prepare
   * @returns {Usual | null}
   */
  compare(scope, question, prepare) {
    const { data, frames, series } = this.recording;
    if (!scope.frames || scope.isWhole || !data.hasPaths) return null;
    /** @type {Map<number, number>} */
    const counts = new Map();
    for (const { id } of scope.frames.map((frame) => series[frames.series[frame]]))
      counts.set(id, (counts.get(id) ?? 0) + 1);
    /** @type {{ count: number, values: Map<number, number> }[]} */
    const parts = [];
    for (const [surface, count] of counts) {
      const typical = this.frames.get(surface) ?? typicalFrames(this.recording, surface);
      this.frames.set(surface, typical);
      if (!typical.length) return null;
      let values = this.known.get(`${surface} ${question}`);
      if (!values) {
        const { keys, measure } = prepare();
        values = medians(typical, keys, measure);
        this.known.set(`${surface} ${question}`, values);
      }
      parts.push({ count, values });
    }
    return (key) =>
      parts.reduce((sum, { count, values }) => sum + count * (values.get(key) ?? 0), 0);
  }

  /**
   * @param {import("./scope.js").Scope} scope
   * @param {Filter} filter
   */
  ofStacks(scope, filter) {
    const { size, fullNames } = this.recording.tree;
    const usual = this.compare(scope, JSON.stringify(filter), () =>
      stackMeasure(this.recording, filter),
    );
    if (!usual) return null;
    /** @type {Record<"node" | "self" | "total", Usual>} */
    const figures = {
      node: usual,
      self: (name) => usual(size + name),
      total: (name) => usual(size + fullNames.length + 1 + name),
    };
    return figures;
  }
}
