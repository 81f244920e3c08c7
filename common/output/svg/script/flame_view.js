// A flame graph that fills its container, with zoom, marks, tooltips and a keyboard cursor.
import { ROW } from "./call_tree.js";
import { button, html, onKeys, scrollToShape, svg } from "./dom.js";
import { counted, fitLabel, percent } from "./format.js";
import { colourOf } from "./legend.js";
import { NO_QUERY } from "./search.js";

/** @import { Line, Tooltip } from "./tooltip.js" */

/**
 * @typedef {object} Profile
 * @property {import("./call_tree.js").CallTree} tree
 * @property {Float64Array} weight by node, with its callees'
 * @property {(node: number) => number} [samples] likewise
 * @property {(node: number) => string} [paint] a class to use instead of the node's style
 * @property {(node: number) => Line[]} [compare] more for its tooltip
 */

/**
 * @typedef {object} Box
 * @property {number} node
 * @property {number} x
 * @property {number} width
 * @property {number} row
 * @property {number} [folded] how many frames below it have no row
 */

const ROW_HEIGHT = 18;
const FOLDED_SHARE = 0.95; // of its caller, which a runtime frame needs to be folded into it
const FOLD_LABEL_WIDTH = 40; // pixels
const READABLE_WIDTH = 60;

export class FlameView {
  graph = svg("svg", { id: "boxes" });
  element = html("div", { class: "flame", tabindex: 0, "aria-label": "Flame graph" }, this.graph);
  reset = button("Reset zoom", () => this.resetZoom(), { id: "reset", hidden: "" });
  name = html("code", { id: "name", tabindex: 0 });
  figures = html("span", { class: "quiet" });
  copy = button("Copy name", () => this.copyName(), { id: "copy" });
  /** The whole name of the box under the cursor. */
  details = html(
    "div",
    { id: "details", hidden: "", "aria-live": "polite" },
    this.name,
    this.figures,
    this.copy,
  );
  outline = svg("rect", { class: "chosen", height: ROW_HEIGHT - 1 });
  /** @type {Box[]} row by row, from the left; the graph has a child for each */
  boxes = [];
  focus = 0;
  cursor = 0;
  foldsRuntime = false;
  query = NO_QUERY;
  /** @type {boolean[] | null} by name, during a search */
  isFound = null;
  /** @type {((look: import("./call_tree.js").Look) => boolean) | null} */
  isMarked = null;
  /** @type {number[]} the outermost nodes that the search finds */
  matches = [];
  /** @type {(node: number) => void} */
  onZoom = () => {};

  /**
   * @param {Profile} profile
   * @param {import("./legend.js").Legend} legend
   * @param {Tooltip} tooltip
   * @param {number} leastWidth of a box that is drawn, in pixels
   * @param {EventTarget} [keyboard] where its keys are heard, if not only in itself
   */
  constructor(profile, legend, tooltip, leastWidth, keyboard) {
    this.profile = profile;
    this.legend = legend;
    this.tooltip = tooltip;
    this.leastWidth = leastWidth;
    tooltip.follow(this.element, (event) => {
      const box = this.boxAt(event);
      return box ? this.describe(box.node) : [];
    });
    this.element.addEventListener("click", (event) => {
      const box = this.boxAt(event);
      if (box) this.zoom(box.node);
    });
    onKeys(keyboard ?? this.element, {
      ArrowUp: () => this.moveAcross(-1),
      ArrowDown: () => this.moveAcross(1),
      ArrowLeft: () => this.moveAlong(-1),
      ArrowRight: () => this.moveAlong(1),
      Enter: () => this.zoom(this.cursor),
      Backspace: () => this.zoom(this.profile.tree.parent[this.focus]),
    });
    onKeys(window, { c: () => this.cursor && this.copyName() });
  }

  /**
   * Draws it with the query's marks, and returns the figures of what the query finds.
   * @param {Profile} profile
   * @param {import("./search.js").Query} query
   */
  show(profile, query) {
    if (profile.tree !== this.profile.tree || !profile.weight[this.focus]) this.focus = 0;
    if (profile.tree !== this.profile.tree || !profile.weight[this.cursor])
      this.cursor = this.focus;
    this.profile = profile;
    this.query = query;
    const { tree, weight } = profile;
    const classes = this.legend.find(query, weight[0]);
    let figures = "";
    const isFound = query.test && tree.findNames(query);
    this.isFound = isFound;
    this.matches = [];
    if (isFound) {
      const { nodes, found, unseen } = tree.search(({ name }) => isFound[name], weight);
      this.matches = found
        ? nodes
        : tree.search(({ member }) => classes.isFound[member], weight).nodes;
      this.isMarked = ({ name, member, kind }) =>
        kind !== ROW.root && (isFound[name] || classes.isFound[member]);
      if (found || (unseen && !classes.figures))
        figures = `${unseen ? "at least " : ""}${this.legend.amount(found)}, ${percent(found, weight[0])}`;
    } else {
      this.isMarked =
        query.colour === null ? null : ({ style }) => colourOf(style) === query.colour;
    }
    this.draw();
    return [figures, classes.figures].filter(Boolean).join("; ");
  }

  /** @param {number} node */
  zoom(node) {
    this.focus = this.cursor = node;
    this.tooltip.hide();
    this.draw();
    scrollToShape(this.outline);
    this.onZoom(node);
  }

  /** Its button goes, so the keyboard needs another place. */
  resetZoom() {
    this.zoom(0);
    this.element.focus({ preventScroll: true });
  }

  /** Goes to the next lighter match, and zooms as far as it takes to read it. */
  nextMatch() {
    const { tree, weight } = this.profile;
    const matches = this.matches.sort((a, b) => weight[b] - weight[a] || a - b);
    const match = matches[(matches.indexOf(this.cursor) + 1) % matches.length];
    if (!match) return;
    const widest = (weight[match] * this.element.clientWidth) / READABLE_WIDTH;
    let focus = match;
    while (focus && weight[tree.parent[focus]] <= widest) focus = tree.parent[focus];
    this.zoom(focus);
    this.moveTo(({ node }) => node === match);
  }

  /**
   * A run of runtime frames that only call one another is drawn as its first.
   * @param {Box} box
   * @param {number} least weight of those that are wanted
   */
  calleesOf(box, least) {
    const { tree, weight } = this.profile;
    /** @param {number} node */
    const isRuntime = (node) => tree.look(node).kind === ROW.runtimeFrame;
    let callees = tree.childrenAbove(box.node, weight, least);
    if (!this.foldsRuntime || this.query.test || box.node === this.focus || !isRuntime(box.node))
      return callees;
    for (box.folded = 0; ; box.folded++) {
      const next = callees.find(
        (it) => isRuntime(it) && weight[it] >= FOLDED_SHARE * weight[box.node],
      );
      if (!next) return callees;
      callees = [
        ...callees.filter((it) => it !== next),
        ...tree.childrenAbove(next, weight, least),
      ];
    }
  }

  /** The callers of the focus at full width, and below it every box that can be seen. */
  layOut() {
    const { tree, weight } = this.profile;
    const width = this.element.clientWidth;
    const path = [this.focus];
    while (path[0]) path.unshift(tree.parent[path[0]]);
    /** @type {Box[]} */
    const boxes = path.map((node, row) => ({ node, x: 0, width, row }));
    const scale = width / weight[this.focus];
    /** @param {number} node */
    const isRest = (node) => Number(tree.look(node).kind === ROW.rest);
    for (let i = path.length - 1; i < boxes.length; i++) {
      let { x } = boxes[i];
      const children = this.calleesOf(boxes[i], this.leastWidth / scale).sort(
        (a, b) => isRest(a) - isRest(b) || weight[b] - weight[a],
      );
      for (const node of children) {
        boxes.push({ node, x, width: weight[node] * scale, row: boxes[i].row + 1 });
        x += weight[node] * scale;
      }
    }
    return { boxes, focusRow: path.length - 1 };
  }

  /**
   * @param {Box} box
   * @param {boolean} isCaller
   * @param {boolean} hidesMatch
   */
  drawBox({ node, x, width, row, folded }, isCaller, hidesMatch) {
    const { tree, paint } = this.profile;
    const look = tree.look(node);
    let classes = `${paint?.(node) ?? `s${look.style}`}${isCaller ? " ancestor" : ""}`;
    if (this.isMarked && !this.isMarked(look)) classes += hidesMatch ? " near" : " dim";
    else if (this.query.test && !paint) classes += " marked";
    const y = row * ROW_HEIGHT;
    const size = { x, y, width: width - Math.min(1, width / 4), height: ROW_HEIGHT - 1 };
    const group = svg("g", { class: classes }, svg("rect", size));
    const name = tree.briefNames[look.name];
    const label =
      folded && width > 3 * FOLD_LABEL_WIDTH
        ? `${fitLabel(name, width - FOLD_LABEL_WIDTH)} (+${folded})`
        : fitLabel(name, width);
    if (label) group.append(svg("text", { x: x + 4, y: y + 12 }, label));
    return group;
  }

  /**
   * The nodes of the last boxes above the matches that are too narrow to draw.
   * @param {number} focusRow
   */
  boxesOverMatches(focusRow) {
    const { parent } = this.profile.tree;
    const rowOf = new Map(
      this.matches.length ? this.boxes.map(({ node, row }) => [node, row]) : [],
    );
    const hiding = new Set();
    for (let node of this.matches) {
      while (!rowOf.has(node)) node = parent[node];
      if ((rowOf.get(node) ?? 0) >= focusRow) hiding.add(node);
    }
    return hiding;
  }

  draw() {
    const { boxes, focusRow } = this.layOut();
    this.boxes = boxes;
    this.graph.replaceChildren();
    const hiding = this.boxesOverMatches(focusRow);
    for (const box of boxes)
      this.graph.append(this.drawBox(box, box.row < focusRow, hiding.has(box.node)));
    this.graph.append(this.outline);
    this.graph.setAttribute("height", String((boxes[boxes.length - 1].row + 1) * ROW_HEIGHT));
    this.reset.hidden = !this.focus;
    this.showCursor(boxes.find(({ node }) => node === this.cursor) ?? boxes[focusRow]);
  }

  /** @param {MouseEvent} event */
  boxAt({ clientX, clientY }) {
    const { left, top } = this.graph.getBoundingClientRect();
    const [across, row] = [clientX - left, Math.floor((clientY - top) / ROW_HEIGHT)];
    return this.boxes.find(
      (box) => box.row === row && across >= box.x && across < box.x + box.width,
    );
  }

  /** @param {Box} box */
  showCursor({ node, x, width, row }) {
    this.cursor = node;
    const place = { x, y: row * ROW_HEIGHT, width, opacity: node ? 1 : 0 };
    for (const [key, value] of Object.entries(place)) this.outline.setAttribute(key, String(value));
    this.details.hidden = !node;
    if (!node) return;
    const [name, ...figures] = this.describe(node).map(({ text }) => text);
    this.name.textContent = name;
    this.figures.textContent = figures.join(" · ");
    this.copy.textContent = "Copy name";
  }

  /** @param {(box: Box, index: number) => boolean} isWanted */
  moveTo(isWanted) {
    const box = this.boxes.find(isWanted);
    if (box) this.showCursor(box);
    scrollToShape(this.outline);
  }

  /** @param {number} rows */
  moveAcross(rows) {
    const from = this.boxes.find(({ node }) => node === this.cursor) ?? this.boxes[0];
    const at = from.x + this.leastWidth / 2;
    this.moveTo(({ row, x, width }) => row === from.row + rows && x <= at && at < x + width);
  }

  /** @param {number} step */
  moveAlong(step) {
    const from = this.boxes.findIndex(({ node }) => node === this.cursor);
    this.moveTo(({ row }, index) => index === from + step && row === this.boxes[from].row);
  }

  /** The name stays selected, for when the browser keeps its clipboard to itself. */
  async copyName() {
    getSelection()?.selectAllChildren(this.name);
    try {
      await navigator.clipboard.writeText(this.name.textContent);
      this.copy.textContent = "Copied";
    } catch {
      this.copy.textContent = "Press Ctrl+C";
    }
  }

  /**
   * @param {number} node
   * @returns {Line[]}
   */
  describe(node) {
    const { tree, weight, samples, paint, compare } = this.profile;
    const { amount } = this.legend;
    const { name, style, member } = tree.look(node);
    let share = `${amount(weight[node])}, ${percent(weight[node], weight[0])} of all`;
    if (this.focus && node > this.focus)
      share += `, ${percent(weight[node], weight[this.focus])} of the zoom`;
    const own = tree
      .childrenAbove(node, weight, 0)
      .reduce((rest, child) => rest - weight[child], weight[node]);
    const counts = samples ? [counted(samples(node), "sample")] : [];
    if (own >= 1 && own < weight[node]) counts.push(`${amount(own)} in itself`);
    return [
      { text: tree.fullNames[name], look: "strong" },
      { text: share },
      ...(compare?.(node) ?? []),
      { text: counts.join("; "), look: "quiet" },
      { text: this.legend.styleName(style, member), fill: paint ? "" : `s${style}` },
    ].filter(({ text }) => text);
  }
}
