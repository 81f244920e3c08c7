// The rows of the report's timeline: the frames, each thread's phases, time and markers, and tracks.
import { MARKER_HEIGHT, plainName } from "../../svg/script/chart.js";
import { button, html, svg, swatch } from "../../svg/script/dom.js";
import { counted, duration, grouped } from "../../svg/script/format.js";
import { TimelineView } from "../../svg/script/timeline_view.js";
import { timeAddress } from "./address.js";
import { findHandovers, threadKey } from "./handovers.js";
import { drawnBegin, kindIn, paintOf, pieceItems, STATES } from "./piece_rows.js";
import { namesAbove, VERDICTS } from "./recording.js";
import { KINDS, kindLook, PHASE_WORDS, roughly } from "./words.js";

/** @import { Item, Row } from "../../svg/script/chart.js" */
/** @import { Scope } from "./scope.js" */

/** @typedef {{ ids: number[], work: number, states: Map<string, number> }} Lane a thread's part of the selection */

const LANE_HEIGHT = 22;
// A thread is shown when it has this share of all the work, or of that in the selection.
const MAJOR_SHARE = 0.05;
const LOCAL_SHARE = 0.002;
const FIRST_TRACKS = 3;
const MORE_ROWS = 24; // at each press
const MOST_ARROWS = 150;
const MOST_FRAMES = 300; // that are drawn with their phases
const TOOLTIP_FRAMES = 6;

/**
 * @param {Item[]} items
 * @returns {Row[]} none when there are no items
 */
function markerRow(items, title = "") {
  const height = items.reduce((most, { boxes }) => Math.max(most, boxes[0].top + MARKER_HEIGHT), 0);
  return items.length ? [{ kind: "markers", title, note: "", height, items, levels: [] }] : [];
}

/**
 * Each goes to the first depth that is free.
 * @param {{ begin: number, end: number, name: string, look: string }[]} spans
 * @returns {Item[]}
 */
function stackSpans(spans) {
  /** @type {number[]} */
  const ends = [];
  return spans.map(({ begin, end, name, look }) => {
    const depth = [...ends, 0].findIndex((last) => last <= begin);
    ends[depth] = end;
    const place = { top: depth * MARKER_HEIGHT, height: MARKER_HEIGHT - 1 };
    return { begin, end, boxes: [{ name: plainName(name), value: end - begin, look, ...place }] };
  });
}

export class Lanes {
  title = html("h3");
  key = html("div", { id: "lane-key", class: "key quiet" });
  more = button("", () => this.showMore(), { id: "more-lanes" });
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
    this.go = go;
    const { data, pieces, situations, threads, tracks } = recording;
    this.allWork = new Float64Array(threads.length);
    for (let piece = 0; piece < pieces.count; piece++) {
      const { thread, isWork } = situations[pieces.situation[piece]];
      if (data.isBlamed || isWork) this.allWork[thread] += pieces.weight[piece];
    }
    this.majorWork = MAJOR_SHARE * this.allWork.reduce((sum, work) => sum + work, 0);
    const nested = tracks.filter(({ tid }) => tid !== undefined);
    this.trackOfThread = new Map(nested.map((track) => [threadKey(track), track]));
    this.view = new TimelineView(recording.trackChart.axis, legend, tooltip, {
      drag: (begin, end) => go(timeAddress(begin, end)),
    });
    this.view.element.id = "lanes";
    const tools = html("div", { class: "tools" }, this.key, this.more);
    this.element = html("section", {}, this.title, this.view.element, tools);
  }

  showMore() {
    this.extraRows += MORE_ROWS;
    this.redraw();
  }

  /**
   * A piece lies on its waiter's lane and, unless it is a GPU job's, on its culprit's.
   * @param {import("./selection.js").Pieces} chosen
   */
  sortByThread({ ids, weights }) {
    const { data, threads, pieces, situations } = this.recording;
    /** @type {Lane[]} */
    const lanes = threads.map(() => ({ ids: [], work: 0, states: new Map() }));
    const sums = new Float64Array(situations.length);
    for (let i = 0; i < ids.length; i++) {
      const situation = pieces.situation[ids[i]];
      const { thread, waiter, via } = situations[situation];
      sums[situation] += weights[i];
      lanes[waiter].ids.push(ids[i]);
      if (thread !== waiter && via !== "gpu") lanes[thread].ids.push(ids[i]);
    }
    const seen = situations.filter((_, index) => sums[index]);
    situations.forEach(({ thread, waiter, via, sched, isWork }, index) => {
      const own = lanes[via === "gpu" ? waiter : thread];
      const state = sched || "running";
      if (data.isBlamed || isWork) own.work += sums[index];
      if (sums[index]) own.states.set(state, (own.states.get(state) ?? 0) + sums[index]);
    });
    return { lanes, seen };
  }

  /**
   * The threads that have phases, and then the busiest, in an order that no selection changes.
   * @param {Lane[]} lanes
   * @param {number[]} leading
   * @param {number | null} picked
   */
  chooseLanes(lanes, leading, picked) {
    const { data } = this.recording;
    const active = [...lanes.keys()].filter((lane) => lanes[lane].ids.length || lane === picked);
    const least = LOCAL_SHARE * lanes.reduce((sum, { work }) => sum + work, 0);
    /** @param {number} lane */
    const isWanted = (lane) => Number(lane === picked || leading.includes(lane));
    /** @param {number} lane */
    const matters = (lane) =>
      isWanted(lane) ||
      lanes[lane].work > least * (data.isBlamed ? 5 : 1) ||
      this.allWork[lane] >= this.majorWork;
    /** @param {number} lane */
    const lead = (lane) => (leading.includes(lane) ? leading.indexOf(lane) : leading.length);
    const count = Math.max(Math.min(data.laneLimit, active.filter(matters).length), 1);
    const shown = active
      .sort((a, b) => isWanted(b) - isWanted(a) || lanes[b].work - lanes[a].work || a - b)
      .slice(0, count + this.extraRows)
      .sort((a, b) => lead(a) - lead(b) || this.allWork[b] - this.allWork[a] || a - b);
    return { shown, hidden: active.length - shown.length };
  }

  /**
   * The frames in sight, and their phases with the threads that they are on.
   * @param {Scope} scope
   */
  framesInSight(scope) {
    const { frames, series, threads } = this.recording;
    const own = series[scope.series];
    const rows = (scope.frames ?? own?.rows ?? []).filter(
      (it) => frames.begin[it] < scope.end && frames.begin[it] + frames.length[it] > scope.begin,
    );
    const drawn = rows.length > MOST_FRAMES ? [] : rows;
    const threadOf = new Map(threads.map((thread, index) => [threadKey(thread), index]));
    const phases = drawn.flatMap(frames.phasesOf).map((phase) => ({
      ...phase,
      thread: threadOf.get(threadKey({ segment: own.segment, tid: phase.tid })) ?? -1,
      look: "phase",
    }));
    const spans = drawn.map((frame) => ({
      begin: frames.begin[frame],
      end: frames.begin[frame] + frames.length[frame],
      name: `frame ${grouped(frames.number[frame])}`,
      look: VERDICTS[frames.verdict[frame]],
    }));
    return { spans, phases };
  }

  /**
   * Its place, and its time by state. For a thread that is recorded throughout, those add up to the scope's.
   * @param {number} index
   * @param {Lane} lane
   * @param {Scope} scope
   */
  noteOf(index, { states, work }, scope) {
    const { data, threads } = this.recording;
    const parts = STATES.filter((state) => states.has(state)).map(
      (state) => `${this.legend.figure(states.get(state) ?? 0)} ${state}`,
    );
    const rest = [...states.values()].reduce((left, time) => left - time, scope.end - scope.begin);
    if (data.isClock && scope.frames?.length === 1 && rest > (scope.end - scope.begin) / 100)
      parts.push(`${duration(rest)} not recorded`);
    const time = data.isBlamed ? `accounts for ${roughly(work)}` : parts.join(", ");
    return [threads[index].place, time].filter(Boolean).join(" · ");
  }

  /**
   * @param {number} index
   * @param {Lane} lane
   * @param {Item[]} phases
   * @param {boolean} isPicked
   * @returns {Row[]}
   */
  threadRows(index, lane, phases, isPicked) {
    const thread = this.recording.threads[index];
    const markers = this.view.inSight(this.trackOfThread.get(threadKey(thread))?.items ?? []);
    /** @type {Row} */
    const time = {
      ...{ kind: "lane", title: "", note: "", height: LANE_HEIGHT, levels: [] },
      items: pieceItems(this.recording, lane.ids, index, this.view, LANE_HEIGHT),
      describe: (place) => this.describePiece(index, lane.ids, place),
    };
    const rows = [...markerRow(phases), time, ...markerRow(markers)];
    rows[0].title = thread.name;
    rows[0].control = button(
      thread.name,
      () => this.go({ thread: isPicked ? "" : String(index) }),
      {
        class: "lane-name",
        "aria-pressed": String(isPicked),
        title: "Keep only this thread in the stacks and functions below",
      },
    );
    return rows;
  }

  /** The GPU's queues, and some of the other tracks that have something in sight. */
  chooseTracks() {
    const { tracks, series } = this.recording;
    const others = tracks.filter(
      ({ tid, items }) => tid === undefined && this.view.inSight(items).length,
    );
    const first = others.filter(({ isGpu }) => isGpu).length + (series.length ? 0 : FIRST_TRACKS);
    const shown = others.slice(0, first + this.extraRows);
    const fitted = shown.flatMap((track) => {
      if (track.kind !== "markers") return [track];
      return markerRow(this.view.inSight(track.items), track.title).map((row) => ({
        ...row,
        note: track.note,
      }));
    });
    return { shown: fitted, hidden: others.length - shown.length };
  }

  /**
   * @param {Scope} scope
   * @param {import("./selection.js").Pieces} chosen
   * @param {number | null} picked
   */
  draw(scope, chosen, picked) {
    this.redraw = () => this.draw(scope, chosen, picked);
    this.view.setRange(scope.begin, scope.end);
    const { lanes, seen } = this.sortByThread(chosen);
    const { spans, phases } = this.framesInSight(scope);
    const waiters = this.recording.data.isBlamed ? seen.map(({ waiter }) => waiter) : [];
    const leading = [...new Set([...phases.map(({ thread }) => thread), ...waiters])];
    const threads = this.chooseLanes(lanes, leading, picked);
    /** @param {(thread: number) => boolean} isWanted */
    const phasesOn = (isWanted) =>
      phases
        .filter(({ thread, name }) => name !== "loop" && isWanted(thread))
        .map((phase) => ({ ...phase, name: PHASE_WORDS[phase.name] }));
    const rows = markerRow(
      stackSpans([...spans, ...phasesOn((it) => !threads.shown.includes(it))]),
    );
    /** @type {Map<number, number>} */
    const rowOfLane = new Map();
    for (const index of threads.shown) {
      const own = this.threadRows(
        index,
        lanes[index],
        stackSpans(phasesOn((it) => it === index)),
        index === picked,
      );
      own[0].note = this.noteOf(index, lanes[index], scope);
      rowOfLane.set(index, rows.length + own.findIndex(({ kind }) => kind === "lane"));
      rows.push(...own);
    }
    const tracks = this.chooseTracks();
    this.view.show([...rows, ...tracks.shown]);
    this.drawKey(seen);
    this.drawLimit(scope);
    this.drawArrows(
      findHandovers(
        this.recording,
        chosen.ids,
        lanes.map(({ ids }) => ids),
      ),
      rowOfLane,
    );
    const hidden = [
      threads.hidden && counted(threads.hidden, "quieter thread"),
      tracks.hidden && counted(tracks.hidden, "other track"),
    ].filter(Boolean);
    this.more.textContent = `Show ${hidden.join(" and ")}`;
    this.more.hidden = !hidden.length;
  }

  /** @param {import("./recording.js").Situation[]} seen */
  drawKey(seen) {
    const kinds = [...new Set(seen.flatMap((it) => [it.kind, kindIn(it, it.thread)]))].filter(
      Boolean,
    );
    const states = STATES.filter((state) =>
      seen.some(({ kind, sched }) => !kind && sched === state),
    );
    this.key.replaceChildren(
      ...kinds.map((kind) => html("span", {}, swatch(kindLook(kind)), KINDS.get(kind) ?? kind)),
      ...states.map((state) => html("span", {}, swatch(state), state)),
    );
  }

  /**
   * Of a single frame: where its time ran out.
   * @param {Scope} scope
   */
  drawLimit({ frames: chosen, series: index, begin, end }) {
    const { data, frames, series } = this.recording;
    if (chosen?.length !== 1) return;
    const deadline = data.hasBudget ? 0 : frames.deadline[chosen[0]];
    const limit = begin + (deadline || series[index].budget);
    if (limit <= begin || limit >= end) return;
    const x = this.view.xOf(limit);
    this.view.overlay.append(svg("line", { class: "limit", x1: x, x2: x, y1: 16, y2: "100%" }));
    const words = `${deadline ? "deadline" : "budget"}, after ${roughly(limit - begin)}`;
    this.key.append(html("span", {}, html("span", { class: "excess strong" }, "┆ "), words));
  }

  /**
   * @param {import("./handovers.js").Handover[]} handovers
   * @param {Map<number, number>} rowOfLane
   */
  drawArrows(handovers, rowOfLane) {
    const { view } = this;
    const drawn = handovers.filter(
      ({ time, from, to }) =>
        time >= view.begin && time <= view.end && rowOfLane.has(from) && rowOfLane.has(to),
    );
    if (!drawn.length) return;
    const meaning = this.recording.data.isBlamed
      ? "one thread starts or stops waiting for another"
      : "who woke whom";
    const hint = drawn.length > MOST_ARROWS ? "Select less time to see arrows: " : "↓ ";
    this.key.append(html("span", {}, hint + meaning));
    if (drawn.length > MOST_ARROWS) return;
    const origin = view.element.getBoundingClientRect().top;
    const tops = new Map(
      [...rowOfLane].map(([lane, row]) => [
        lane,
        view.plots[row].getBoundingClientRect().top - origin,
      ]),
    );
    let last = -Infinity;
    for (const { time, from, to } of drawn.sort((a, b) => a.time - b.time)) {
      if (time - last < view.slack) continue;
      last = time;
      const [start, target] = [from, to].map((lane) => (tops.get(lane) ?? 0) + LANE_HEIGHT / 2);
      const way = Math.sign(target - start);
      const tip = target - (way * LANE_HEIGHT) / 2;
      const d = `M${view.xOf(time)} ${start}V${tip}l-2.5 ${-5 * way}h5l-2.5 ${5 * way}`;
      view.overlay.append(svg("path", { class: "arrow", d }));
    }
  }

  /**
   * @param {number} lane
   * @param {number[]} ids
   * @param {number} time
   * @returns {import("../../svg/script/tooltip.js").Line[]}
   */
  describePiece(lane, ids, time) {
    const { pieces, tellingNode, situations, threads, tree } = this.recording;
    /** @param {number} slack */
    const within = (slack) =>
      ids.find(
        (it) =>
          drawnBegin(this.recording, it) - slack <= time &&
          time <= pieces.begin[it] + pieces.length[it] + slack,
      );
    const piece = within(0) ?? within(this.view.slack);
    if (piece === undefined) return [];
    const situation = situations[pieces.situation[piece]];
    const { sched, style, member, waker, waitsOn, thread, waiter } = situation;
    const kind = kindIn(situation, lane);
    const what = KINDS.get(kind) || kind || sched || this.legend.styleName(style, member);
    const when = `${this.legend.amount(pieces.weight[piece])} at ${duration(pieces.begin[piece], 7)}`;
    const names = namesAbove(tree, tellingNode[piece], TOOLTIP_FRAMES);
    return [
      { text: `${what}: ${when}`, look: "strong", fill: paintOf(situation, lane) },
      { text: thread === waiter ? "" : `${threads[thread].name} holds up ${threads[waiter].name}` },
      { text: waitsOn && `waiting for ${waitsOn}` },
      { text: waker && `woken by ${waker}` },
      ...names.map((text, depth) => ({ text, look: depth ? "quiet" : "" })),
    ].filter(({ text }) => text);
  }
}
