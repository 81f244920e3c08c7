// The timeline's SVG: zoom, search and a keyboard cursor around a view of its chart.
import { readRows } from "./chart.js";
import { button, markReady, onKeys, onWidthChange, scrollToShape, svg } from "./dom.js";
import { counted } from "./format.js";
import { colourOf } from "./legend.js";
import { Picture, readPictureData } from "./picture.js";
import { TimelineView } from "./timeline_view.js";

/** @import { Box, Item, Name, Row } from "./chart.js" */

/** @type {{ chart: import("./chart.js").Chart } & import("./legend.js").LegendData} */
const data = readPictureData();
const { axis } = data.chart;
const rows = readRows(data.chart);
const barRows = rows.filter(
  ({ kind, items }) => (kind === "lane" || kind === "frames") && items[0],
);
/** A zoom keeps to whole bars. */
const step = rows
  .filter(({ kind }) => kind === "lane")
  .reduce(
    (most, { items: [first] }) => (first ? Math.max(most, first.end - first.begin) : most),
    1,
  );
const reset = button("Reset zoom", () => zoom(0, axis.size), { id: "reset", hidden: "" });
const picture = new Picture(
  data,
  "Drag, or + and −, to zoom · arrows move from bar to bar · / searches, and Enter goes to the next match · Esc resets",
  { search, next: goToNextMatch, escape: () => zoom(0, axis.size) },
);
const view = new TimelineView(axis, picture.legend, picture.tooltip, { drag: zoom });
/** @type {{ row: Row, item: Item } | null} */
let cursor = null;
/** @type {{ row: Row, item: Item }[]} from left to right */
let matches = [];

/**
 * @param {number} begin
 * @param {number} end
 */
function zoom(begin, end) {
  const first = Math.max(Math.min(Math.floor(begin / step), Math.ceil(axis.size / step) - 1), 0);
  view.setRange(
    first * step,
    Math.min(Math.max(Math.ceil(end / step), first + 1) * step, axis.size),
  );
  view.show(rows);
  reset.hidden = view.end - view.begin === axis.size;
  picture.tooltip.hide();
}

/**
 * @param {number} middle
 * @param {number} length
 */
function zoomAround(middle, length) {
  const size = Math.min(Math.max(Math.round(length / step), 1) * step, axis.size);
  const begin = Math.max(
    Math.min(Math.round((middle - size / 2) / step) * step, axis.size - size),
    0,
  );
  zoom(begin, begin + size);
}

/** @param {number} factor */
function zoomBy(factor) {
  const { begin, end } = cursor?.item ?? view;
  zoomAround((begin + end) / 2, (view.end - view.begin) * factor);
}

/** A bar is found by its thread, by one of its classes, or by what its tooltip names. */
function search() {
  const { query } = picture.search;
  const { test, colour } = query;
  picture.legend.find(query, data.total);
  /** @type {Map<Name, boolean>} */
  const known = new Map();
  /** @param {Name} name */
  const isNamed = (name) =>
    known.get(name) ?? known.set(name, test?.(name.brief, name.full) ?? false).get(name);
  /** @type {Set<Item>} */
  const found = new Set();
  matches = [];
  for (const row of test ? rows : []) {
    const isThread = row.kind === "lane" && test?.(row.title);
    for (const item of row.items)
      if (isThread || item.boxes.some(({ name }) => isNamed(name)) || item.terms?.some(isNamed)) {
        found.add(item);
        matches.push({ row, item });
      }
  }
  matches.sort((a, b) => a.item.begin - b.item.begin);
  /** @type {(row: Row, item: Item, box: Box) => boolean} */
  const hasColour = (row, _, { look }) =>
    row.kind !== "markers" && (row.kind !== "lane" || colourOf(Number(look.slice(1))) === colour);
  view.isFound = test ? (_, item) => found.has(item) : colour === null ? null : hasColour;
  const counts = Object.entries({ frames: "frame", lane: "bar", markers: "marker" })
    .map(([kind, noun]) => ({ noun, count: matches.filter(({ row }) => row.kind === kind).length }))
    .filter(({ count }) => count);
  picture.search.report(
    counts.map(({ count, noun }) => counted(count, noun)).join(", "),
    matches.length > 0,
  );
  zoom(view.begin, view.end);
}

/**
 * @param {Row} row
 * @param {Item} item
 */
function showCursor(row, item) {
  cursor = { row, item };
  const isInSight = item.begin >= view.begin && item.end <= view.end;
  if (!isInSight) zoomAround((item.begin + item.end) / 2, view.end - view.begin);
  const x = view.xOf(item.begin);
  const width = Math.max(view.xOf(item.end) - x, 2);
  view.overlay.replaceChildren(svg("rect", { class: "cursor", x, width, height: "100%" }));
  const plot = view.plots[rows.indexOf(row)];
  scrollToShape(plot);
  // After the scroll's event, which hides tooltips.
  requestAnimationFrame(() => {
    const { left, top } = plot.getBoundingClientRect();
    picture.tooltip.show({ clientX: left + x + width, clientY: top }, view.describe(row, item));
  });
}

function goToNextMatch() {
  const next =
    matches[(matches.findIndex(({ item }) => item === cursor?.item) + 1) % matches.length];
  if (!next) return;
  const { begin, end } = next.item;
  if (view.xOf(end) - view.xOf(begin) < 4) zoomAround((begin + end) / 2, 60 * (end - begin));
  showCursor(next.row, next.item);
}

/**
 * @param {number} across
 * @param {number} down
 */
function moveCursor(across, down) {
  /** @type {<T>(list: T[], index: number) => T} */
  const nearest = (list, index) => list[Math.max(Math.min(index, list.length - 1), 0)];
  const from = cursor && view.inSight([cursor.item]).length ? cursor : null;
  const row = nearest(barRows, from ? barRows.indexOf(from.row) + down : 0);
  const index = row.items.findLastIndex(({ begin }) => begin <= (from?.item ?? view).begin);
  showCursor(row, nearest(row.items, index + (from ? across : 0)));
}

picture.tools.append(reset);
picture.main.append(view.element);
onKeys(window, {
  ArrowLeft: () => moveCursor(-1, 0),
  ArrowRight: () => moveCursor(1, 0),
  ArrowUp: () => moveCursor(0, -1),
  ArrowDown: () => moveCursor(0, 1),
  "+": () => zoomBy(0.5),
  "=": () => zoomBy(0.5),
  "-": () => zoomBy(2),
});
onWidthChange(view.element, () => zoom(view.begin, view.end));
zoom(0, axis.size);
markReady();
