// Shows any stretch of a chart's rows, with tooltips. Every timeline of the SVG and the report is one.
import { MARKER_HEIGHT, placeOf, ticksOf } from "./chart.js";
import { html, onDrag, svg } from "./dom.js";
import { duration, fitLabel, reading } from "./format.js";
import { stateNameOf } from "./legend.js";

/** @import { Axis, Box, Item, Row } from "./chart.js" */
/** @import { Line } from "./tooltip.js" */

const PEAK_ROOM = 50; // pixels, in which only the tallest is labelled
const PEAK_CELL = 10;
const POINTER_SLACK = 3;
const TICK_CHARACTER = 7;

/** @param {number} pixels */
const tenths = (pixels) => Math.round(10 * pixels) / 10;

/**
 * Of an item that is drawn as it is. A lane's bars may blend, since they are shares of one time.
 * @param {Row} row
 */
const leastWidthIn = ({ kind }) => (kind === "lane" ? 0.3 : 1);

/** @param {Item} item */
const topOf = ({ boxes }) =>
  boxes.reduce((top, box) => (box.look ? Math.min(top, box.top) : top), Infinity);

/**
 * One that has a peak wins over any that has none.
 * @param {Item} item
 * @param {Item} other
 */
const isTaller = (item, other) =>
  !item.peak !== !other.peak ? Boolean(item.peak) : topOf(item) < topOf(other);

export class TimelineView {
  ruler = html("div", { class: "ruler" });
  body = html("div");
  /** Covers the rows, for what is drawn across them. */
  overlay = svg("svg", { class: "overlay" });
  element = html("div", { class: "timeline" }, this.ruler, this.body, this.overlay);
  begin = 0;
  end = 1;
  width = 1;
  /** @type {Row[]} */
  rows = [];
  /** @type {SVGSVGElement[]} by row */
  plots = [];
  /** @type {((row: Row, item: Item, box: Box) => boolean) | null} during a search */
  isFound = null;

  /**
   * @param {Axis} axis
   * @param {import("./legend.js").Legend} legend
   * @param {import("./tooltip.js").Tooltip} tooltip
   * @param {{ click?: (place: number) => void, drag: (begin: number, end: number) => void }} actions
   */
  constructor(axis, legend, tooltip, { click, drag }) {
    this.axis = axis;
    this.legend = legend;
    /** @param {number} fraction */
    const placeAt = (fraction) => this.begin + fraction * (this.end - this.begin);
    onDrag(this.element, () => this.ruler, {
      click: (at) => click?.(placeAt(at)),
      drag: (from, to) => drag(placeAt(from), placeAt(to)),
    });
    tooltip.follow(this.element, ({ target, clientX, clientY }) => {
      const index = this.plots.findIndex((plot) => plot.contains(/** @type {Node} */ (target)));
      if (index < 0) return [];
      const { left, top } = this.plots[index].getBoundingClientRect();
      return this.describeAt(
        this.rows[index],
        placeAt((clientX - left) / this.width),
        clientY - top,
      );
    });
  }

  /** @param {number} place */
  xOf(place) {
    return Math.min(Math.max((place - this.begin) / (this.end - this.begin), 0), 1) * this.width;
  }

  /**
   * Call it before show(), and before making rows that depend on it.
   * @param {number} begin
   * @param {number} end
   */
  setRange(begin, end) {
    this.begin = begin;
    this.end = end;
    this.width = Math.max(this.ruler.clientWidth, 1);
  }

  /** The units of the axis that the pointer may miss by. */
  get slack() {
    return (POINTER_SLACK * (this.end - this.begin)) / this.width;
  }

  /** @param {Item[]} items */
  inSight(items) {
    return items.filter(
      ({ begin, end }) => begin < this.end && Math.max(end, begin + 1) > this.begin,
    );
  }

  /** @param {Row[]} rows */
  show(rows) {
    this.rows = rows;
    this.plots = rows.map((row) => this.drawRow(row));
    this.overlay.replaceChildren();
    this.body.replaceChildren();
    rows.forEach(({ title, note, control }, index) => {
      const name = control ?? html("span", { class: "strong" }, title);
      if (title)
        this.body.append(
          html("div", { class: "caption" }, name, " ", html("span", { class: "quiet" }, note)),
        );
      this.body.append(this.plots[index]);
    });
    this.drawRuler();
  }

  drawRuler() {
    const unit = this.axis.frameUnits ? this.axis.noun : "time";
    this.ruler.replaceChildren(html("b", {}, unit));
    let free = 0;
    for (const { value, label } of ticksOf(this.axis, this.begin, this.end, this.width)) {
      const x = this.xOf(value);
      const end = x + TICK_CHARACTER * label.length + 4;
      if (x < free || end > this.width) continue;
      this.ruler.append(html("span", { style: `left:${x}px` }, label));
      free = end;
    }
  }

  /**
   * Of the items that share a pixel, one that is found or else the tallest stands for them all.
   * @param {Row} row
   */
  thinOut(row) {
    const wide = [];
    /** @type {Map<number, Item>} */
    const narrow = new Map();
    /** @param {Item} item */
    const isFound = (item) => item.boxes.some((box) => this.isFound?.(row, item, box));
    for (const item of this.inSight(row.items)) {
      const x = this.xOf(item.begin);
      if (this.xOf(item.end) - x >= leastWidthIn(row)) {
        wide.push(item);
        continue;
      }
      const depth = row.kind === "markers" ? Math.floor(item.boxes[0].top / MARKER_HEIGHT) : 0;
      const slot = depth * 65536 + Math.floor(x);
      const kept = narrow.get(slot);
      const isDecided = kept && this.isFound && isFound(item) !== isFound(kept);
      if (!kept || (isDecided ? isFound(item) : isTaller(item, kept))) narrow.set(slot, item);
    }
    return [...wide, ...narrow.values()];
  }

  /**
   * @param {Row} row
   * @param {Item} item
   * @param {Box} box
   */
  lookOf(row, item, box) {
    if (!this.isFound) return box.look;
    const isFound = this.isFound(row, item, box);
    if (row.kind === "markers") return isFound ? "marked" : "dim";
    return isFound ? box.look : `${box.look} faded`;
  }

  /** @param {Row} row */
  drawRow(row) {
    const standsApart = row.kind === "markers" || row.kind === "frames" || this.axis.frameUnits > 0;
    const items = this.thinOut(row);
    /** @type {Map<string, string>} by look */
    const paths = new Map();
    const labels = [];
    for (const item of items) {
      const left = this.xOf(item.begin);
      const room = this.xOf(item.end) - left;
      const isNarrow = room < leastWidthIn(row);
      const x = isNarrow ? Math.floor(left) : tenths(left);
      const gap = standsApart && room >= 3 ? 0.7 : 0;
      const width = isNarrow ? 1 : tenths(tenths(left + room) - x - gap);
      for (const box of item.boxes) {
        if (!box.look) continue;
        const look = this.lookOf(row, item, box);
        paths.set(look, `${paths.get(look) ?? ""}M${x} ${box.top}h${width}v${box.height}H${x}z`);
        const label =
          row.kind === "markers" || box.isLabelled ? fitLabel(box.name.brief, room) : "";
        const y = box.top + box.height / 2 + 4;
        if (label) labels.push(svg("g", { class: look }, svg("text", { x: x + 3, y }, label)));
      }
    }
    const shapes = [...paths].map(([look, d]) => svg("g", { class: look }, svg("path", { d })));
    return svg(
      "svg",
      { class: `plot ${row.kind}`, height: row.height },
      ...shapes,
      ...labels,
      ...this.drawLevels(row),
      ...this.drawPeaks(items),
    );
  }

  /** @param {Row} row */
  drawLevels(row) {
    return row.levels.flatMap(({ begin, end, y, look, label }) => [
      svg("path", { class: look, d: `M${this.xOf(begin)} ${y + 0.5}H${this.xOf(end)}` }),
      svg("text", { class: `tick end ${look}-label`, x: -8, y: y + 4 }, label),
    ]);
  }

  /** @param {Item[]} items */
  drawPeaks(items) {
    /** @type {number[]} */
    const taken = [];
    /** @type {Set<number>} stretches that hold a taller peak, which a label must not cross */
    const crowded = new Set();
    const peaks = items.filter(({ peak }) => peak).sort((a, b) => topOf(a) - topOf(b));
    return peaks.flatMap((item) => {
      const x = Math.min((this.xOf(item.begin) + this.xOf(item.end)) / 2, this.width - 12);
      const cell = Math.round(x / PEAK_CELL);
      const isFree = [-2, -1, 0, 1, 2].every((near) => !crowded.has(cell + near));
      for (let at = this.xOf(item.begin); at <= this.xOf(item.end); at += PEAK_CELL / 2)
        crowded.add(Math.round(at / PEAK_CELL));
      if (!isFree || taken.some((other) => Math.abs(other - x) < PEAK_ROOM)) return [];
      taken.push(x);
      return svg("text", { class: "peak tick middle", x, y: topOf(item) - 3 }, item.peak ?? "");
    });
  }

  /**
   * The item at a place, or else one within the pointer's reach. A thin peak is preferred.
   * @param {Item[]} items
   * @param {number} place
   */
  itemAt(items, place) {
    const near = items.filter(
      (it) => it.begin - this.slack <= place && place <= it.end + this.slack,
    );
    const under = near.findLast(({ begin, end }) => begin <= place && place < end);
    if (under && under.end - under.begin > 2 * this.slack) return under;
    const peaks = near.filter(({ peak }) => peak).sort((a, b) => topOf(a) - topOf(b));
    return (
      (under?.peak && under.end - under.begin > this.slack / 3 ? under : peaks[0]) ??
      under ??
      near[0]
    );
  }

  /**
   * @param {Row} row
   * @param {number} place
   * @param {number} y in the row
   */
  describeAt(row, place, y) {
    if (row.describe) return row.describe(place);
    const isAtDepth = (/** @type {Item} */ { boxes: [{ top }] }) =>
      y >= top && y < top + MARKER_HEIGHT;
    const item = this.itemAt(
      row.kind === "markers" ? row.items.filter(isAtDepth) : row.items,
      place,
    );
    return item ? this.describe(row, item) : [];
  }

  /**
   * @param {Row} row
   * @param {Item} item
   * @returns {Line[]}
   */
  describe(row, item) {
    const [first, ...others] = item.boxes;
    const amount = row.kind === "lane" ? this.legend.amount : duration;
    /** @param {Box} box */
    const lineOf = ({ look, name, value }) => {
      if (!value) return { text: name.brief };
      if (!look) return { text: `${amount(value)} in ${name.brief}`, look: "quiet" };
      const parts = [`${amount(value)} ${name.brief}`, stateNameOf(look)];
      return { text: parts.filter(Boolean).join(", "), fill: look };
    };
    if (row.kind === "counter")
      return [{ text: `${row.title}: ${reading(first.value)}`, look: "strong" }];
    if (row.kind === "markers")
      return [
        { text: first.name.full, look: "strong" },
        { text: first.value ? duration(first.value) : "an instant" },
        ...others.map(lineOf),
      ];
    const place = placeOf(this.axis, item);
    if (row.kind === "frames") {
      const text = `${place}: ${duration(first.value)}, ${first.name.full}`;
      return [{ text, look: "strong", fill: first.look }, ...others.map(lineOf)];
    }
    const total = item.boxes.reduce((sum, { look, value }) => (look ? sum + value : sum), 0);
    const text = `${row.title}, ${place}: ${amount(total)}`;
    return [{ text, look: "strong" }, ...item.boxes.map(lineOf)];
  }
}
