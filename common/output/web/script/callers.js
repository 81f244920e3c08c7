// One function's callers and callees, summed over the selection.
import { ROW } from "../../svg/script/call_tree.js";
import { button, html } from "../../svg/script/dom.js";
import { percent } from "../../svg/script/format.js";
import { keptSituations, ownersOf } from "./selection.js";
import { Table } from "./table.js";
import { functionLabel } from "./words.js";

/** @import { Column } from "./table.js" */

/** @typedef {{ node: number, self: number, total: number }} Place where the function is on a stack */
/** @typedef {{ name: number, self: number, total: number, places: Place[], path: string, depth: number }} Caller */
/** @typedef {{ name: number, total: number }} Callee */

const LISTED_ROWS = 12;

/**
 * Each sample counts once, where the function is innermost on its stack. So `self` is what
 * sp-aggregate --tree=callers prints under that function.
 * @param {import("./recording.js").Recording} recording
 * @param {import("./selection.js").Pieces} chosen
 * @param {import("./selection.js").Filter} filter
 * @param {number} name
 */
function findPlaces(recording, { ids, weights }, filter, name) {
  const { tree, pieces, listed } = recording;
  const { parent, lookOf } = tree;
  const isKept = keptSituations(recording, filter);
  const owners = ownersOf(recording, filter);
  /** By node: the function's innermost node above it, and the callee of that. */
  const [innermost, callee] = [0, 1].map(() => new Int32Array(tree.size));
  for (let node = 1; node < tree.size; node++) {
    const above = parent[node];
    innermost[node] = listed[lookOf[node]] === name ? node : innermost[above];
    callee[node] = innermost[node] === above ? node : callee[above];
  }
  /** @type {Map<number, Place>} */
  const places = new Map();
  /** @type {Map<number, number>} */
  const callees = new Map();
  ids.forEach((piece, i) => {
    const leaf = pieces.node[piece];
    const node = innermost[leaf];
    if (!node || !isKept[pieces.situation[piece]]) return;
    const place = places.get(node) ?? { node, self: 0, total: 0 };
    places.set(node, place);
    place.total += weights[i];
    if (node === owners[piece]) place.self += weights[i];
    if (node === owners[piece] || node === leaf) return;
    const called = listed[lookOf[callee[leaf]]];
    callees.set(called, (callees.get(called) ?? 0) + weights[i]);
  });
  return {
    places: [...places.values()],
    callees: [...callees].map(([name, total]) => ({ name, total })),
  };
}

export class Callers {
  title = html("code", { id: "function" });
  figures = html("p", { class: "quiet" });
  /** @type {Set<string>} the paths of the rows whose own callers are shown */
  opened = new Set();
  redraw = () => {};

  /**
   * @param {import("./recording.js").Recording} recording
   * @param {import("../../svg/script/legend.js").Legend} legend
   * @param {import("./address.js").Go} go
   */
  constructor(recording, legend, go) {
    this.recording = recording;
    this.legend = legend;
    /** @type {Table<Caller>} */
    this.callers = new Table("callers", LISTED_ROWS, { pick: (row) => this.toggle(row) });
    /** @type {Table<Callee>} */
    this.callees = new Table("callees", LISTED_ROWS, {
      pick: ({ name }) => go({ function: recording.tree.fullNames[name] }),
    });
    const close = button("Close", () => go({ function: "" }), {
      id: "close-function",
      title: "Escape",
    });
    const heading = html("div", { class: "tools" }, this.title, close);
    const parts = [heading, this.figures, this.callers.element, this.callees.element];
    this.element = html("div", { id: "calls" }, ...parts);
  }

  /** @type {(row: Callee, shown: Callee[]) => Node} */
  label = ({ name }, shown) =>
    functionLabel(
      this.recording.tree,
      name,
      shown.map((row) => row.name),
    );

  /** @param {Caller} row */
  toggle({ path }) {
    if (!this.opened.delete(path)) this.opened.add(path);
    this.redraw();
  }

  /**
   * The callers of these places, the heaviest first, each with its own if it is opened.
   * @param {Place[]} places
   * @param {string} path
   * @param {number} depth
   * @returns {Caller[]}
   */
  callersOf(places, path, depth) {
    const { tree } = this.recording;
    /** @type {Map<number, Caller>} */
    const rows = new Map();
    for (const { node: callee, self, total } of places) {
      const node = tree.parent[callee];
      const { name, kind } = tree.look(node);
      if (kind !== ROW.frame && kind !== ROW.runtimeFrame) continue;
      const row = rows.get(name) ?? {
        name,
        self: 0,
        total: 0,
        places: [],
        path: `${path} ${name}`,
        depth,
      };
      rows.set(name, row);
      row.self += self;
      row.total += total;
      row.places.push({ node, self, total });
    }
    return [...rows.values()]
      .sort((a, b) => b.total - a.total)
      .flatMap((row) => [
        row,
        ...(this.opened.has(row.path) ? this.callersOf(row.places, row.path, depth + 1) : []),
      ]);
  }

  /**
   * @param {Place[]} places
   * @param {number} name
   */
  drawCallers(places, name) {
    this.redraw = () => this.drawCallers(places, name);
    const { figure } = this.legend;
    /** @type {(row: Caller, shown: Caller[]) => Node} */
    const label = (row, shown) => {
      const look = this.opened.has(row.path) ? "twig open" : "twig";
      return html(
        "span",
        { class: look, style: `margin-left:${10 * row.depth}px` },
        this.label(row, shown),
      );
    };
    /** @type {Column<Caller>[]} */
    const columns = [
      { key: "name", title: "Called by", isText: true, value: (row) => row.name, cell: label },
      {
        key: "self",
        title: "Self",
        hint: "In the function itself, when called from here",
        value: ({ self }) => self,
        cell: ({ self }) => figure(self),
      },
      {
        key: "total",
        title: "Total",
        hint: "With all that it calls",
        value: ({ total }) => total,
        cell: ({ total }) => figure(total),
      },
    ];
    const rows = this.callersOf(places, String(name), 0);
    this.callers.draw(columns, rows);
    this.callers.element.hidden = !rows.length;
  }

  /**
   * @param {string | undefined} fullName
   * @param {import("./selection.js").Pieces} chosen
   * @param {import("./selection.js").Filter} filter
   * @param {number} whole
   */
  draw(fullName, chosen, filter, whole) {
    this.element.hidden = !fullName;
    if (!fullName) return;
    const { fullNames } = this.recording.tree;
    const { amount, figure } = this.legend;
    const name = fullNames.indexOf(fullName);
    const { places, callees } = findPlaces(this.recording, chosen, filter, name);
    const self = places.reduce((sum, place) => sum + place.self, 0);
    const total = places.reduce((sum, place) => sum + place.total, 0);
    this.title.textContent = fullName;
    this.figures.textContent = places.length
      ? `${amount(total)} in all, ${percent(total, whole)} of the selection; ${amount(self)} in itself.`
      : "It is not in this selection.";
    this.drawCallers(places, name);
    /** @type {Column<Callee>[]} */
    const columns = [
      { key: "name", title: "Calls", isText: true, value: (row) => row.name, cell: this.label },
      { key: "total", title: "Total", value: (row) => row.total, cell: (row) => figure(row.total) },
    ];
    this.callees.draw(columns, callees, "total");
    this.callees.element.hidden = !callees.length;
  }
}
