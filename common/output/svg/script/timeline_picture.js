// The timeline's SVG. It keeps the still drawing's captions and grids, and redraws what a zoom moves.
import {
  button,
  byId,
  html,
  markReady,
  onDrag,
  onKeys,
  onWidthChange,
  scrollToShape,
  svg,
} from "./dom.js";
import { counted, duration, signed } from "./format.js";
import { colourOf } from "./legend.js";
import { Picture, readPictureData } from "./picture.js";
import { NO_QUERY } from "./search.js";
import { describeTrack, drawAxis, drawLane, drawTrack, pairs } from "./timeline_drawing.js";

/** @import { Lane, TimelineData, Viewport } from "./timeline_drawing.js" */

/** @type {TimelineData & import("./legend.js").LegendData} */
const data = readPictureData();
const barCount = data.lanes[0].bars.length;
const scenery = byId("scenery");
const moving = svg("g", { id: "moving" });
const pointer = svg("rect", { class: "cursor" });
const ruler = svg("rect", { id: "ruler", fill: "none", x: data.left, height: 1 });
const shifted = svg("g", { transform: `translate(0 ${-data.top})` }, scenery, moving, pointer);
const plot = svg("svg", { height: data.bottom + 30 - data.top }, shifted, ruler);
const area = html("div", { class: "timeline", tabindex: 0, "aria-label": "Timeline" }, plot);
const reset = button("Reset zoom", () => zoom(0, barCount), { id: "reset", hidden: "" });
const picture = new Picture(
  data,
  "Drag, or + and −, to zoom · arrows move from bar to bar · / searches · Esc resets",
  {
    search: () => {
      query = picture.search.query;
      draw();
    },
    escape: () => {
      zoom(0, barCount);
      area.focus({ preventScroll: true });
    },
  },
);
/** @type {Viewport} */
const view = { first: 0, shown: barCount, width: 0 };
const cursor = { lane: 0, bar: -1 };
let query = NO_QUERY;

/**
 * @param {number} value
 * @param {number} limit
 */
const below = (value, limit) => Math.max(Math.min(value, limit - 1), 0);

/** @param {number} fraction of the plot's width */
const barAt = (fraction) => view.first + below(Math.floor(fraction * view.shown), view.shown);

/** A bar is found by its thread, one of its classes, or one of the functions in its tooltip. */
function findBars() {
  const { test, inFullNames } = query;
  const { isFound } = picture.legend.find(query, data.total);
  if (!test) return null;
  const colours = new Set(data.memberColours.filter((_, member) => isFound[member]));
  const functions = data.functions.map(
    (name, index) => test(name) || (inFullNames && test(data.fullFunctions[index])),
  );
  return data.lanes.map(({ name, bars }) => {
    const isThread = test(name);
    return bars.map(
      ([styles, names]) =>
        styles.length > 0 &&
        (isThread ||
          pairs(styles).some(([style]) => colours.has(colourOf(style))) ||
          pairs(names).some(([index]) => functions[index])),
    );
  });
}

function draw() {
  view.width = Math.max(area.clientWidth - data.left, 1);
  ruler.setAttribute("width", String(view.width));
  pointer.setAttribute("width", "0");
  const found = findBars();
  const markers = query.test ? data.markers.map(query.test) : null;
  moving.replaceChildren(
    ...data.lanes.map((lane, index) =>
      drawLane(data, view, lane, found?.[index], query.colour, picture.legend.figure),
    ),
    ...data.tracks.map((track) => drawTrack(data, view, track, markers)),
    ...data.axes.map((base) => drawAxis(data, view, base)),
  );
  const markerCount = data.tracks
    .flatMap((track) => track.markers)
    .filter(([, , , name]) => markers?.[name]).length;
  picture.search.found.textContent = found
    ? counted(found.flat().filter(Boolean).length, "bar") +
      (markerCount ? `, ${counted(markerCount, "marker")}` : "")
    : "";
  reset.hidden = view.shown === barCount;
}

/**
 * @param {number} first
 * @param {number} count
 */
function zoom(first, count) {
  view.shown = below(Math.round(count) - 1, barCount) + 1;
  view.first = below(Math.round(first), barCount - view.shown + 1);
  picture.tooltip.hide();
  draw();
}

/** @param {number} factor */
function zoomBy(factor) {
  const middle = cursor.bar < 0 ? view.first + view.shown / 2 : cursor.bar + 0.5;
  zoom(middle - (view.shown * factor) / 2, view.shown * factor);
}

/**
 * @param {Lane} lane
 * @param {number} bar
 * @returns {import("./tooltip.js").Line[]}
 */
function describeBar(lane, bar) {
  const { amount } = picture.legend;
  const begin = bar * data.step;
  const end = Math.min(begin + data.step, data.size);
  let place = `${duration(begin, 10)} to ${duration(begin + data.step, 10)}`;
  if (data.isSliced)
    place = end - begin > 1 ? `sum of slices ${begin} to ${end - 1}` : `slice ${begin}`;
  const [styles, functions] = lane.bars[bar].map(pairs);
  const total = styles.reduce((sum, [, weight]) => sum + weight, 0);
  const excess = lane.threads === 1 && data.budget ? total / (end - begin) - data.budget : 0;
  return [
    { text: `${lane.name}, ${place}: ${amount(total)}`, look: "strong" },
    ...(excess > 0 ? [{ text: `${signed(excess, duration)} over the budget`, look: "late" }] : []),
    ...styles.map(([style, weight]) => ({
      text: `${amount(weight)} ${picture.legend.styleName(style)}`,
      fill: `s${style}`,
    })),
    ...functions.map(([name, weight]) => ({
      text: `${amount(weight)} in ${data.functions[name]}`,
      look: "quiet",
    })),
  ];
}

/** @param {number} bar */
function shadeBar(bar) {
  const width = view.width / view.shown;
  const x = data.left + (bar - view.first) * width;
  const place = { x, y: data.top, width: Math.max(width, 1), height: data.bottom - data.top };
  for (const [key, value] of Object.entries(place)) pointer.setAttribute(key, String(value));
}

/** @param {PointerEvent} event */
function describePoint({ clientX, clientY }) {
  const { left, top } = ruler.getBoundingClientRect();
  const [fraction, y] = [(clientX - left) / view.width, clientY - top + data.top];
  pointer.setAttribute("width", "0");
  if (fraction < 0) return [];
  const track = data.tracks.find((it) => y >= it.top && y < it.top + it.height);
  if (track) return describeTrack(data, view, track, fraction, y - track.top);
  const lane = data.lanes.find((it) => y >= it.top && y <= it.top + data.laneHeight);
  if (!lane) return [];
  shadeBar(barAt(fraction));
  return describeBar(lane, barAt(fraction));
}

/**
 * @param {number} bars
 * @param {number} lanes
 */
function moveCursor(bars, lanes) {
  const isInSight = cursor.bar >= view.first && cursor.bar < view.first + view.shown;
  cursor.bar = isInSight ? below(cursor.bar + bars, barCount) : view.first;
  cursor.lane = below(cursor.lane + lanes, data.lanes.length);
  if (cursor.bar < view.first) zoom(cursor.bar, view.shown);
  if (cursor.bar >= view.first + view.shown) zoom(cursor.bar - view.shown + 1, view.shown);
  shadeBar(cursor.bar);
  const lane = data.lanes[cursor.lane];
  scrollToShape(moving.children[cursor.lane]);
  // After the scroll's event, which hides tooltips.
  requestAnimationFrame(() => {
    const { right, top } = pointer.getBoundingClientRect();
    const point = { clientX: right, clientY: top + lane.top - data.top };
    picture.tooltip.show(point, describeBar(lane, cursor.bar));
  });
}

picture.tools.append(reset);
picture.main.append(area);
picture.tooltip.follow(area, describePoint);
area.addEventListener("pointerleave", () => pointer.setAttribute("width", "0"));
onDrag(area, () => ruler, { drag: (from, to) => zoom(barAt(from), barAt(to) - barAt(from) + 1) });
onKeys(area, {
  ArrowLeft: () => moveCursor(-1, 0),
  ArrowRight: () => moveCursor(1, 0),
  ArrowUp: () => moveCursor(0, -1),
  ArrowDown: () => moveCursor(0, 1),
  "+": () => zoomBy(0.5),
  "=": () => zoomBy(0.5),
  "-": () => zoomBy(2),
});
onWidthChange(area, draw);
draw();
area.focus({ preventScroll: true });
markReady();
