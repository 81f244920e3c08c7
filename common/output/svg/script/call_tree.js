// A tree of calls, as flame_packing.c writes it. Node 0 is the root, and callers precede their callees.
import { unpackNumbers, unpackText } from "./packed.js";

/** What a box stands for; see flame_stacks.h. */
export const ROW = { thread: 0, state: 1, class: 2, frame: 3, runtimeFrame: 4, rest: 5, root: 6 };

/** @typedef {{ name: number, style: number, member: number, kind: number }} Look */

export class CallTree {
  /**
   * @param {Int32Array} parent by node
   * @param {Int32Array} lookOf by node
   * @param {Look[]} looks
   * @param {string[][]} names each in full and then, if that differs, as it is drawn
   */
  constructor(parent, lookOf, looks, names) {
    this.size = parent.length;
    this.parent = parent;
    this.lookOf = lookOf;
    this.looks = looks;
    this.fullNames = names.map(([full]) => full);
    this.briefNames = names.map(([full, brief]) => brief ?? full);
    this.firstChild = new Int32Array(this.size);
    this.nextSibling = new Int32Array(this.size);
    for (let node = this.size - 1; node > 0; node--) {
      this.nextSibling[node] = this.firstChild[parent[node]];
      this.firstChild[parent[node]] = node;
    }
  }

  /** @param {number} node */
  look(node) {
    return this.looks[this.lookOf[node]];
  }

  /**
   * @param {number} node
   * @param {Float64Array} weight
   * @param {number} least
   */
  childrenAbove(node, weight, least) {
    const children = [];
    for (let child = this.firstChild[node]; child; child = this.nextSibling[child])
      if (weight[child] > least) children.push(child);
    return children;
  }

  /**
   * Adds to each node's value those of all below it, in place.
   * @param {Float64Array} values
   */
  sumUp(values) {
    const { parent } = this;
    for (let node = this.size - 1; node > 0; node--) values[parent[node]] += values[node];
    return values;
  }

  /**
   * By name: whether the query finds it.
   * @param {import("./search.js").Query} query
   */
  findNames({ test }) {
    return this.briefNames.map((brief, name) => test?.(brief, this.fullNames[name]) ?? false);
  }

  /**
   * The outermost nodes that are found, their weight, and that of the folded calls elsewhere.
   * @param {(look: Look) => boolean} isFound
   * @param {Float64Array} weight
   */
  search(isFound, weight) {
    const { parent, lookOf } = this;
    const isMatch = Uint8Array.from(this.looks, (look) => Number(isFound(look)));
    const isRest = Uint8Array.from(this.looks, ({ kind }) => Number(kind === ROW.rest));
    const isCovered = new Uint8Array(this.size);
    const nodes = [];
    let unseen = 0;
    for (let node = 1; node < this.size; node++) {
      if (weight[node] === 0) continue;
      isCovered[node] = isCovered[parent[node]] | isMatch[lookOf[node]];
      if (isCovered[parent[node]]) continue;
      if (isMatch[lookOf[node]]) nodes.push(node);
      else if (isRest[lookOf[node]]) unseen += weight[node];
    }
    return { nodes, found: nodes.reduce((sum, node) => sum + weight[node], 0), unseen };
  }
}

/** @param {import("./packed.js").Packed} packed */
export async function unpackTree(packed) {
  const columns = [packed.parents, packed.calls, packed.callees, packed.looks];
  const [text, parents, calls, callees, fields] = await Promise.all([
    unpackText(packed.names),
    ...columns.map(unpackNumbers),
  ]);
  const looks = [];
  for (let i = 0; i < fields.length; i += 4)
    looks.push({
      name: fields[i],
      style: fields[i + 1],
      member: fields[i + 2],
      kind: fields[i + 3],
    });
  /** @type {number[][]} */
  const calleesOf = looks.map(() => []);
  const parent = new Int32Array(parents.length + 1);
  const lookOf = new Int32Array(parents.length + 1);
  for (let node = 1, next = 0; node < parent.length; node++) {
    parent[node] = node - parents[node - 1];
    const known = calleesOf[lookOf[parent[node]]];
    if (calls[node - 1] === known.length) known.push(callees[next++]);
    lookOf[node] = known[calls[node - 1]];
  }
  const names = text.split("\n").map((line) => line.split("\t"));
  return new CallTree(parent, lookOf, looks, names);
}
