// Draws the moving parts of the timeline's SVG for one zoom, from what timeline_data.h writes.
import { svg } from "./dom.js";
import { axisTicks, duration, fitName, markerLook, reading } from "./format.js";
import { colourOf } from "./legend.js";

/**
 * @typedef {object} Lane
 * @property {string} name
 * @property {number} top
 * @property {number} threads
 * @property {number} scale the value at its top
 * @property {number[][][]} bars each is [style, weight, …] and [function, weight, …]
 */

/**
 * @typedef {object} Track positions are in bars
 * @property {string} name
 * @property {number} top
 * @property {number} height
 * @property {number[][]} markers each is begin, end, row, name, ns
 * @property {number[][]} values each is begin, end, value
 * @property {number} low
 * @property {number} high
 */

/**
 * @typedef {object} TimelineData
 * @property {number} left
 * @property {number} top
 * @property {number} bottom
 * @property {number[]} axes
 * @property {number} laneHeight
 * @property {number} markerHeight
 * @property {boolean} isSliced
 * @property {number} size in slices or ns
 * @property {number} step the same, in a bar
 * @property {number} budget or 0
 * @property {Lane[]} lanes
 * @property {Track[]} tracks
 * @property {string[]} functions
 * @property {string[]} fullFunctions
 * @property {string[]} markers
 */

/** @typedef {{ first: number, shown: number, width: number }} Viewport bars, and pixels for them */

/** @param {number[]} list */
export const pairs = (list) => list.flatMap((value, i) => (i % 2 ? [] : [[value, list[i + 1]]]));

/**
 * @param {Viewport} view
 * @param {number} bar
 */
const xOf = (view, bar) => ((bar - view.first) / view.shown) * view.width;

/**
 * @param {TimelineData} data
 * @param {number} top
 * @param {import("./dom.js").Attributes} attributes
 */
const placed = (data, top, attributes) =>
  svg("g", { ...attributes, transform: `translate(${data.left} ${top})` });

/**
 * @param {number} x
 * @param {string} label
 * @param {boolean} isLeft
 */
const overflowMark = (x, label, isLeft) =>
  svg(
    "g",
    { class: "overflow", transform: `translate(${x} 0)` },
    svg("path", { d: "M-4 0l4-6 4 6z" }),
    svg("text", { class: isLeft ? "tick" : "tick end", x: isLeft ? 7 : -7, y: 9 }, label),
  );

/**
 * @param {TimelineData} data
 * @param {Viewport} view
 * @param {Lane} lane
 * @param {boolean[] | undefined} isFound by bar, during a search
 * @param {number | null} colour picked in the legend
 * @param {(weight: number) => string} figure
 */
export function drawLane(data, view, lane, isFound, colour, figure) {
  const height = data.laneHeight;
  const pitch = view.width / view.shown;
  const width = data.isSliced && pitch >= 3 ? pitch * 0.82 : pitch;
  /** @type {Map<string, string>} by class */
  const paths = new Map();
  const tops = [];
  const marks = [];
  for (let bar = view.first; bar < view.first + view.shown; bar++) {
    const x = xOf(view, bar) + (pitch - width) / 2;
    const divisor = data.isSliced ? Math.min(data.step, data.size - bar * data.step) : 1;
    let value = 0;
    let floor = height;
    for (const [style, weight] of pairs(lane.bars[bar][0])) {
      value += weight / divisor;
      const ceiling = height * Math.max(1 - value / lane.scale, 0);
      const isFaded = isFound ? !isFound[bar] : colour !== null && colourOf(style) !== colour;
      const look = `s${style}${isFaded ? " faded" : ""}`;
      paths.set(look, `${paths.get(look) ?? ""}M${x} ${floor}V${ceiling}h${width}V${floor}z`);
      floor = ceiling;
    }
    tops.push(`${x + width / 2} ${floor}`);
    if (value > lane.scale * (1 + 1e-9))
      marks.push(overflowMark(x + width / 2, figure(value), 2 * x < view.width));
  }
  const group = placed(data, lane.top, { class: "bars" });
  group.append(svg("rect", { width: view.width, height, fill: "none" }));
  for (const [look, d] of paths) group.append(svg("path", { class: look, d }));
  if (pitch < 1) group.append(svg("path", { class: "outline", d: `M${tops.join(" ")}` }));
  if (data.budget && lane.threads === 1) {
    const y = height * (1 - data.budget / lane.scale);
    group.append(svg("path", { class: "budget", d: `M0 ${y}H${view.width}` }));
  }
  group.append(...marks);
  return group;
}

/**
 * @param {TimelineData} data
 * @param {Viewport} view
 * @param {Track} track
 * @param {boolean[] | null} isFound by name, during a search
 */
export function drawTrack(data, view, track, isFound) {
  const group = placed(data, track.top, { class: "track" });
  /** @param {number[]} item */
  const isInSight = ([begin, end]) => end >= view.first && begin <= view.first + view.shown;
  /** @param {number[]} item */
  const edges = (item) =>
    [item[0], item[1]].map((bar) => Math.min(Math.max(xOf(view, bar), 0), view.width));
  /** @type {number[]} by row: where the last one ends, so that no pixel is drawn twice */
  const painted = [];
  for (const marker of track.markers.filter(isInSight)) {
    const [[x, right], [, , row, name]] = [edges(marker), marker];
    if (right < painted[row] && !isFound?.[name]) continue;
    painted[row] = Math.max(right, x + 1);
    const y = row * data.markerHeight;
    const size = { x, y, width: Math.max(right - x - 1, 0.5), height: data.markerHeight - 1 };
    const look = isFound ? (isFound[name] ? "marked" : "dim") : markerLook(data.markers[name]);
    const box = group.appendChild(svg("g", { class: look }, svg("rect", size)));
    const columns = Math.floor((right - x - 6) / 6.63);
    if (columns >= 3)
      box.append(svg("text", { x: x + 3, y: y + 11 }, fitName(data.markers[name], columns)));
  }
  const steps = track.values.filter(isInSight).map((value) => {
    const [x, right] = edges(value);
    const y = track.height * (1 - (value[2] - track.low) / (track.high - track.low || 1));
    return `M${x} ${track.height}V${Math.min(y, track.height - 1)}H${right}V${track.height}z`;
  });
  if (steps.length) group.append(svg("path", { class: "counter", d: steps.join("") }));
  return group;
}

/**
 * @param {TimelineData} data
 * @param {Viewport} view
 * @param {Track} track
 * @param {number} fraction of the width
 * @param {number} y in the track
 * @returns {import("./tooltip.js").Line[]}
 */
export function describeTrack(data, view, track, fraction, y) {
  const at = view.first + fraction * view.shown;
  const row = Math.floor(y / data.markerHeight);
  /** @param {number} slack */
  const markerWithin = (slack) =>
    track.markers.find((it) => it[2] === row && it[0] - slack <= at && at <= it[1] + slack);
  const marker = markerWithin(0) ?? markerWithin((2 * view.shown) / view.width);
  if (marker)
    return [
      { text: data.markers[marker[3]], look: "strong" },
      { text: marker[4] ? duration(marker[4]) : "an instant" },
    ];
  const value = track.values.find(([begin, end]) => begin <= at && at <= end);
  return value ? [{ text: `${track.name}: ${reading(value[2])}`, look: "strong" }] : [];
}

/**
 * @param {TimelineData} data
 * @param {Viewport} view
 * @param {number} base
 */
export function drawAxis(data, view, base) {
  const axis = placed(data, base, base === data.bottom ? { id: "ticks" } : {});
  const end = Math.min((view.first + view.shown) * data.step, data.size);
  for (const tick of axisTicks(view.first * data.step, end, view.width, !data.isSliced)) {
    const x = xOf(view, (tick.value + (data.isSliced ? 0.5 : 0)) / data.step);
    const reach = 3.5 * tick.label.length;
    axis.append(svg("path", { class: "axis", d: `M${x} 0v5` }));
    if (x + reach <= view.width && x - reach >= -10)
      axis.append(svg("text", { class: "tick middle", x, y: 19 }, tick.label));
  }
  return axis;
}
