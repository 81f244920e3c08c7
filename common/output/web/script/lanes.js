// The report's timeline: for the selected time, each thread's states and markers, and other tracks.
import { button, html, onDrag, svg, swatch } from "../../svg/script/dom.js";
import { counted, duration, reading } from "../../svg/script/format.js";
import { isOffCpu } from "../../svg/script/legend.js";
import { NO_SCOPE } from "./address.js";
import { drawRuler, fractionAcross, freshPen } from "./canvas.js";
import { findHandovers, threadKey } from "./handovers.js";
import {
  drawnBegin,
  MARKER_HEIGHT,
  paintMarkers,
  paintOf,
  paintPieces,
  paintValues,
  STATES,
  xOfTime,
} from "./lane_painter.js";
import { tellingNames } from "./recording.js";

/** @import { Line } from "../../svg/script/tooltip.js" */
/** @import { Track } from "./recording.js" */

const LANE_HEIGHT = 22;
const COUNTER_HEIGHT = 30;
// A thread is shown when it has this share of all the work, or of that in the selection.
const MAJOR_SHARE = 0.05;
const LOCAL_SHARE = 0.002;
const FIRST_TRACKS = 4;
const MORE_ROWS = 24; // at each press
const MOST_ARROWS = 150;
const TOOLTIP_FRAMES = 6;

/** @param {number[][]} markers */
const heightOf = (markers) =>
  markers.reduce((rows, [, , row]) => Math.max(rows, row + 1), 0) * MARKER_HEIGHT;

export class Lanes {
  ruler = html("div", { class: "ruler" });
  rows = html("div");
  arrows = svg("svg", { id: "arrows" });
  area = html(
    "div",
    { id: "lanes" },
    html("div", { class: "lane" }, html("span"), this.ruler),
    this.rows,
    this.arrows,
  );
  key = html("div", { id: "lane-key", class: "key quiet" });
  more = button("", () => this.showMore(), { id: "more-lanes" });
  element = html("div", {}, this.area, html("div", { class: "tools" }, this.key, this.more));
  stretch = { begin: 0, end: 1, width: 1 };
  extraRows = 0;
  redraw = () => {};

  /**
   * @param {import("./recording.js").Recording} recording
   * @param {import("../../svg/script/legend.js").Legend} legend
   * @param {import("../../svg/script/tooltip.js").Tooltip} tooltip
   * @param {import("./address.js").Go} go
   */
  constructor(recording, legend, tooltip, go) {
    this.recording = recording;
    this.legend = legend;
    this.tooltip = tooltip;
    this.go = go;
    const { data, pieces, situations, lanes } = recording;
    this.allWork = new Float64Array(lanes.length);
    for (let piece = 0; piece < pieces.count; piece++) {
      const { lane, isWork } = situations[pieces.situation[piece]];
      if (data.isBlamed || isWork) this.allWork[lane] += pieces.weight[piece];
    }
    this.majorWork = MAJOR_SHARE * this.allWork.reduce((sum, work) => sum + work, 0);
    const nested = recording.tracks.filter(({ tid }) => tid !== null);
    this.trackOfThread = new Map(nested.map((track) => [threadKey(track), track]));
    onDrag(this.area, () => this.ruler, {
      drag: (from, to) =>
        go({ ...NO_SCOPE, time: `${Math.floor(this.timeAt(from))}-${Math.ceil(this.timeAt(to))}` }),
    });
  }

  /** @param {number} fraction of the width */
  timeAt(fraction) {
    return this.stretch.begin + fraction * (this.stretch.end - this.stretch.begin);
  }

  showMore() {
    this.extraRows += MORE_ROWS;
    this.redraw();
  }

  /** @param {number[][]} items each begins with its time and length */
  inSight(items) {
    const { begin, end } = this.stretch;
    return items.filter(([time, length]) => time < end && time + Math.max(length, 1) > begin);
  }

  /**
   * The busiest, in an order that no selection changes.
   * @param {number[]} active
   * @param {Float64Array} work by lane, in the selection
   * @param {number | null} picked
   */
  chooseLanes(active, work, picked) {
    const { data, lanes } = this.recording;
    const least = data.isBlamed ? 0 : LOCAL_SHARE * work.reduce((sum, part) => sum + part, 0);
    /** @param {number} lane */
    const matters = (lane) =>
      lane === picked || work[lane] > least || this.allWork[lane] >= this.majorWork;
    /** @param {number} lane */
    const isWaiter = (lane) => Number(!lanes[lane].waiter);
    const count = Math.max(Math.min(data.laneLimit, active.filter(matters).length), 1);
    /** @type {(a: number, b: number) => number} */
    const byAllWork = (a, b) => this.allWork[b] - this.allWork[a] || a - b;
    return [...active]
      .sort(
        (a, b) =>
          Number(b === picked) - Number(a === picked) || work[b] - work[a] || byAllWork(a, b),
      )
      .slice(0, count + this.extraRows)
      .sort((a, b) => isWaiter(b) - isWaiter(a) || byAllWork(a, b));
  }

  /**
   * @param {import("./selection.js").Scope} scope
   * @param {import("./selection.js").Pieces} chosen
   * @param {number | null} pickedLane
   */
  draw(scope, chosen, pickedLane) {
    this.redraw = () => this.draw(scope, chosen, pickedLane);
    const { data, lanes, pieces, situations, tracks } = this.recording;
    this.stretch = { begin: scope.begin, end: scope.end, width: this.ruler.clientWidth };
    /** @type {number[][]} */
    const idsByLane = lanes.map(() => []);
    const work = new Float64Array(lanes.length);
    const isSeen = new Uint8Array(situations.length);
    for (let i = 0; i < chosen.ids.length; i++) {
      const situation = pieces.situation[chosen.ids[i]];
      const { lane, isWork } = situations[situation];
      idsByLane[lane].push(chosen.ids[i]);
      isSeen[situation] = 1;
      if (data.isBlamed || isWork) work[lane] += chosen.weights[i];
    }
    const active = [...lanes.keys()].filter((lane) => idsByLane[lane].length);
    const shown = this.chooseLanes(active, work, pickedLane);
    const others = tracks.filter(
      ({ tid, markers, values }) =>
        tid === null && (this.inSight(markers)[0] ?? this.inSight(values)[0]),
    );
    const shownOthers = others.slice(0, FIRST_TRACKS + this.extraRows);
    this.rows.replaceChildren();
    const canvases = shown.map((lane) =>
      this.addLane(lane, idsByLane[lane], work[lane], pickedLane),
    );
    for (const track of shownOthers) this.addTrack(track);
    drawRuler(this.ruler, scope.begin, scope.end, true);

    const states = STATES.filter((state) =>
      situations.some((it, id) => isSeen[id] && it.sched === state),
    );
    this.key.replaceChildren(...states.map((state) => html("span", {}, swatch(state), state)));
    const handovers = findHandovers(this.recording, chosen.ids, idsByLane);
    this.drawArrows(handovers, new Map(shown.map((lane, index) => [lane, canvases[index]])));
    const hidden = [
      active.length > shown.length ? counted(active.length - shown.length, "quieter thread") : "",
      others.length > shownOthers.length
        ? counted(others.length - shownOthers.length, "track")
        : "",
    ].filter(Boolean);
    this.more.textContent = `Show more of ${hidden.join(" and ")}`;
    this.more.hidden = !hidden.length;
  }

  /**
   * @param {HTMLElement} label
   * @param {number} height
   * @param {(time: number, y: number) => Line[]} describe
   */
  addRow(label, height, describe) {
    const canvas = html("canvas");
    this.rows.append(html("div", { class: "lane" }, label, canvas));
    this.tooltip.follow(canvas, (event) =>
      describe(this.timeAt(fractionAcross(canvas, event)), event.offsetY),
    );
    return freshPen(canvas, this.stretch.width, height);
  }

  /**
   * @param {number} index
   * @param {number[]} ids
   * @param {number} work
   * @param {number | null} pickedLane
   */
  addLane(index, ids, work, pickedLane) {
    const { lanes, data, markers: names } = this.recording;
    const lane = lanes[index];
    const markers = this.inSight(this.trackOfThread.get(threadKey(lane))?.markers ?? []);
    const role = lane.waiter
      ? `holding up ${lane.waiter}`
      : data.isBlamed
        ? "its own time"
        : "busy";
    const label = button("", () => this.go({ thread: index === pickedLane ? "" : String(index) }), {
      class: "lane-name",
      "aria-pressed": String(index === pickedLane),
      title: `${lane.name}${lane.tid === null ? "" : `, thread ${lane.tid}`}: ${this.legend.amount(work)} ${role}. Press to keep only this thread below.`,
    });
    label.append(
      html("span", { class: "strong" }, lane.name),
      html("span", { class: "quiet" }, this.legend.figure(work)),
    );
    const pen = this.addRow(
      label,
      LANE_HEIGHT + (markers.length ? 1 + heightOf(markers) : 0),
      (time, y) =>
        y < LANE_HEIGHT
          ? this.describePiece(ids, time)
          : this.describeMarker(markers, time, y - LANE_HEIGHT - 1),
    );
    paintPieces(pen, this.recording, ids, this.stretch, LANE_HEIGHT, true);
    paintMarkers(pen, markers, names, this.stretch, LANE_HEIGHT + 1);
    return pen.canvas;
  }

  /** @param {Track} track */
  addTrack(track) {
    const [markers, values] = [this.inSight(track.markers), this.inSight(track.values)];
    const label = html("span", { class: "track-name quiet", title: track.name }, track.name);
    const pen = this.addRow(label, heightOf(markers) || COUNTER_HEIGHT, (time, y) => {
      const value = this.nearest(values, time);
      return value
        ? [{ text: `${track.name}: ${reading(value[2])}`, look: "strong" }]
        : this.describeMarker(markers, time, y);
    });
    paintMarkers(pen, markers, this.recording.markers, this.stretch, 0);
    paintValues(pen, values, this.stretch, COUNTER_HEIGHT);
  }

  /**
   * @param {import("./handovers.js").Handover[]} handovers
   * @param {Map<number, HTMLCanvasElement>} canvases by lane
   */
  drawArrows(handovers, canvases) {
    const { begin, end } = this.stretch;
    const drawn = handovers.filter(
      ({ time, from, to }) =>
        time >= begin && time <= end && canvases.has(from) && canvases.has(to),
    );
    this.arrows.replaceChildren();
    if (!drawn.length) return;
    const meaning = this.recording.data.isBlamed ? "the critical path" : "who woke whom";
    const hint = drawn.length > MOST_ARROWS ? "Select less time to see " : "↓ ";
    this.key.append(html("span", {}, hint + meaning));
    if (drawn.length > MOST_ARROWS) return;
    const origin = this.area.getBoundingClientRect();
    const left = this.ruler.getBoundingClientRect().left - origin.left;
    const tops = new Map(
      [...canvases].map(([lane, it]) => [lane, it.getBoundingClientRect().top - origin.top]),
    );
    for (const { time, from, to } of drawn) {
      const [start, target] = [from, to].map((lane) => (tops.get(lane) ?? 0) + LANE_HEIGHT / 2);
      const way = Math.sign(target - start);
      const tip = target - (way * LANE_HEIGHT) / 2;
      const d = `M${left + xOfTime(this.stretch, time)} ${start}V${tip}l-2.5 ${-5 * way}h5l-2.5 ${5 * way}`;
      this.arrows.append(svg("path", { d }));
    }
  }

  /** The time that the pointer may miss by. */
  get slack() {
    return (2 * (this.stretch.end - this.stretch.begin)) / this.stretch.width;
  }

  /**
   * @param {number[][]} items each begins with its time and length
   * @param {number} time
   */
  nearest(items, time) {
    /** @param {number} slack */
    const within = (slack) =>
      items.find(([begin, length]) => begin - slack <= time && time <= begin + length + slack);
    return within(0) ?? within(this.slack);
  }

  /**
   * @param {number[][]} markers
   * @param {number} time
   * @param {number} y
   * @returns {Line[]}
   */
  describeMarker(markers, time, y) {
    const marker = this.nearest(
      markers.filter(([, , row]) => row === Math.floor(y / MARKER_HEIGHT)),
      time,
    );
    if (!marker) return [];
    return [
      { text: this.recording.markers[marker[3]], look: "strong" },
      { text: `${marker[1] ? duration(marker[1]) : "an instant"} at ${duration(marker[0], 7)}` },
    ];
  }

  /**
   * @param {number[]} ids
   * @param {number} time
   * @returns {Line[]}
   */
  describePiece(ids, time) {
    const { pieces, situations, tree } = this.recording;
    /** @param {number} slack */
    const within = (slack) =>
      ids.find(
        (it) =>
          drawnBegin(this.recording, it) - slack <= time &&
          time <= pieces.begin[it] + pieces.length[it] + slack,
      );
    const piece = within(0) ?? within(this.slack);
    if (piece === undefined) return [];
    const situation = situations[pieces.situation[piece]];
    const { sched, style, member, waker, via } = situation;
    const amount = this.legend.amount(pieces.weight[piece]);
    const names = tellingNames(tree, pieces.node[piece], isOffCpu(style), TOOLTIP_FRAMES);
    return [
      {
        text: `${sched || this.legend.styleName(style, member)}: ${amount} at ${duration(pieces.begin[piece], 7)}`,
        look: "strong",
        fill: paintOf(situation),
      },
      { text: waker && `woken by ${waker}` },
      { text: via === "preemption" ? "it holds the CPU that was needed" : "" },
      ...names
        .filter((name) => name !== "-")
        .map((text, depth) => ({ text, look: depth ? "quiet" : "" })),
    ].filter(({ text }) => text);
  }
}
