// The report: it lays out the parts, and redraws them whenever the address changes.
import { button, byId, html, markReady, onKeys, onWidthChange } from "../../svg/script/dom.js";
import { Legend } from "../../svg/script/legend.js";
import { Tooltip } from "../../svg/script/tooltip.js";
import { Account, verdictOf } from "./account.js";
import { changeAddress, frameAddress, NO_SCOPE, readAddress, timeAddress } from "./address.js";
import { Breakdown } from "./breakdown.js";
import { Lanes } from "./lanes.js";
import { Overview } from "./overview.js";
import { unpackRecording } from "./recording.js";
import { hitchesAround, scopeOf, scopeOfRun } from "./scope.js";
import { piecesIn, waitersThatMatter } from "./selection.js";
import { Summary } from "./summary.js";
import { Typical } from "./typical.js";

/** @import { State } from "./address.js" */

class Report {
  tooltip = new Tooltip();
  title = html("h2", { id: "selection" });
  fault = html("p", { id: "fault", role: "alert" });
  verdict = html("div", { id: "verdict" });
  everything = button("Show all", () => this.showAll(), { id: "all" });
  filter = button("", () => this.go({ thread: "" }), {
    id: "filter",
    title: "Show every thread again",
  });
  /** @type {HTMLElement[]} */
  slowTools = [
    button("‹ Slow", () => this.step(-1, true), {
      id: "previous",
      title: "The previous slow frame (P)",
    }),
    button("Slow ›", () => this.step(1, true), { id: "next", title: "The next slow frame (N)" }),
    button("All slow", () => this.go({ ...NO_SCOPE, frames: "slow" }), { id: "all-slow" }),
  ];
  drawnSelection = "";
  drawnAddress = "";

  /** @param {import("./recording.js").Recording} recording */
  constructor(recording) {
    const { data, series } = recording;
    const { tooltip, go } = this;
    const legend = new Legend(data);
    const typical = new Typical(recording);
    this.recording = recording;
    this.summary = series.length ? new Summary(recording, legend, tooltip, go) : null;
    this.overview =
      data.span && !series.length ? new Overview(recording, legend, tooltip, go) : null;
    this.account = new Account(recording, typical);
    this.lanes = data.span ? new Lanes(recording, legend, tooltip, go) : null;
    this.breakdown = new Breakdown(recording, legend, tooltip, typical, this);
    this.scope = scopeOf(recording, {});
    this.layOut();
    window.addEventListener("hashchange", () => this.update());
    onWidthChange(document.body, () => this.redraw());
    onKeys(window, {
      Escape: () => this.clear(),
      "[": () => this.step(-1, false),
      "]": () => this.step(1, false),
      "{": () => this.extend(-1),
      "}": () => this.extend(1),
      p: () => this.step(-1, true),
      n: () => this.step(1, true),
      "+": () => this.zoomBy(0.5),
      "=": () => this.zoomBy(0.5),
      "-": () => this.zoomBy(2),
      ",": () => this.zoomBy(1, -0.5),
      ".": () => this.zoomBy(1, 0.5),
    });
  }

  /** @param {State} changes */
  go = (changes) => {
    changeAddress(changes, true);
    this.update();
  };

  /** @param {State} changes */
  adjust = (changes) => {
    changeAddress(changes, false);
    this.update();
  };

  layOut() {
    const tools = html("div", { class: "tools" }, this.filter, ...this.slowTools, this.everything);
    const bar = html("div", { class: "bar", "aria-live": "polite" }, this.title, tools, this.fault);
    // Whatever gets the focus is scrolled clear of the bar.
    new ResizeObserver(() => {
      document.documentElement.style.scrollPaddingTop = `${bar.offsetHeight + 8}px`;
    }).observe(bar);
    const parts = [
      this.verdict,
      this.account.element,
      this.lanes?.element ?? "",
      this.breakdown.element,
    ];
    const detail = html("div", { class: "detail" }, bar, ...parts);
    const keys = [
      this.recording.hitches.length && "N and P go to the next and previous slow frame",
      this.summary && "] and [ to any frame, and } and { add it to the selection",
      this.lanes && "+ and − zoom in time, and , and . move",
      "in the flame graph, arrows move, Enter zooms and C copies the name",
      "/ searches",
      "Esc steps back",
    ];
    byId("report").replaceChildren(
      (this.summary ?? this.overview)?.element ?? "",
      byId("warnings"),
      html("div", { class: "beside" }, this.summary?.aside ?? "", detail),
      html("p", { class: "help quiet" }, `Keys: ${keys.filter(Boolean).join(" · ")}`),
      this.tooltip.element,
    );
  }

  /** Undoes what was done to the stacks or, with nothing there, the selection. */
  clear() {
    const state = readAddress();
    if (state.search || state.class || state.zoom || state.function)
      this.go({ search: "", class: "", zoom: "", function: "" });
    else this.showAll();
  }

  showAll() {
    const surface = this.recording.series.length > 1 ? String(this.scope.series + 1) : "";
    this.go({ ...NO_SCOPE, surface, frames: this.summary ? "all" : "", thread: "", waits: "" });
  }

  /**
   * @param {1 | -1} way
   * @param {boolean} toSlow
   */
  step(way, toSlow) {
    const { recording, scope } = this;
    const candidates = toSlow
      ? hitchesAround(recording, scope.series).map(({ frame }) => frame)
      : [...(recording.series[scope.series]?.rows ?? [])];
    if (way < 0) candidates.reverse();
    const from = scope.isWhole ? undefined : scope.frames?.at(way < 0 ? 0 : -1);
    const next = candidates.find((frame) =>
      from === undefined
        ? way * (recording.frames.begin[frame] - scope.begin) >= 0
        : way * (frame - from) > 0,
    );
    if (candidates.length) this.go(frameAddress(recording, next ?? candidates[0]));
  }

  /** @param {1 | -1} way adds the frame before or after the selection */
  extend(way) {
    const { frames, series, isWhole, isScattered } = this.scope;
    if (!frames || isWhole || isScattered) return this.step(way, false);
    const { rows } = this.recording.series[series];
    const [first, last] = [frames[0], frames[frames.length - 1]];
    const added = rows[rows.indexOf(way < 0 ? first : last) + way] ?? first;
    this.go(frameAddress(this.recording, Math.min(first, added), Math.max(last, added)));
  }

  /**
   * @param {number} factor
   * @param {number} shift in widths
   */
  zoomBy(factor, shift = 0) {
    if (!this.lanes) return;
    const { span } = this.recording.data;
    const { begin, end } = this.lanes.view;
    const length = Math.min(Math.ceil((end - begin) * factor), span);
    const wanted = Math.floor((begin + end - length) / 2 + shift * length);
    const from = Math.min(Math.max(wanted, 0), span - length);
    if (length < span) this.go(timeAddress(from, from + length));
    else this.showAll();
  }

  update() {
    if (this.drawnAddress === location.href) return;
    this.drawnAddress = location.href;
    const state = readAddress();
    const { surface, frame, frames, cause, group, time, thread, waits, runtime, order } = state;
    const selection = JSON.stringify([
      surface,
      frame,
      frames,
      cause,
      group,
      time,
      thread,
      waits,
      runtime,
      order,
    ]);
    if (selection !== this.drawnSelection) this.select(state);
    this.drawnSelection = selection;
    this.breakdown.showView(state);
  }

  /** @param {number | null} thread */
  drawHeading(thread) {
    const { recording, scope } = this;
    this.title.textContent = scope.title;
    this.fault.textContent = scope.fault ?? "";
    this.verdict.replaceChildren(...verdictOf(recording, scope));
    this.everything.hidden = Boolean(scope.isWhole);
    this.filter.hidden = thread === null;
    this.filter.textContent = thread === null ? "" : `Only ${recording.threads[thread].name} ✕`;
    const hasSlow = hitchesAround(recording, scope.series).length > 0;
    for (const tool of this.slowTools) tool.hidden = !hasSlow;
    this.slowTools[2].hidden ||= !recording.data.hasPaths;
  }

  /**
   * Frames that lie far apart would be slivers, so the longest stands for them.
   * @param {Lanes} lanes
   * @param {import("./selection.js").Pieces} chosen
   * @param {number | null} thread
   */
  drawLanes(lanes, chosen, thread) {
    const { recording, scope } = this;
    const { length } = recording.frames;
    const longest = scope.frames?.reduce((a, b) => (length[b] > length[a] ? b : a)) ?? 0;
    const shown = scope.isScattered ? scopeOfRun(recording, [longest]) : scope;
    lanes.title.textContent = scope.isScattered
      ? `${shown.title}, the longest of them`
      : "What each thread did";
    lanes.draw(shown, shown === scope ? chosen : piecesIn(recording, shown), thread);
  }

  /** @param {State} state */
  select(state) {
    const { recording } = this;
    const scope = scopeOf(recording, state);
    const chosen = piecesIn(recording, scope);
    const thread = Number(state.thread) in recording.threads ? Number(state.thread) : null;
    /** @type {number[] | null} */
    let waiters = null;
    if (state.waits === "0") waiters = [];
    else if (!state.waits && thread === null) waiters = waitersThatMatter(recording, scope, chosen);
    this.scope = scope;
    this.tooltip.hide();
    this.drawHeading(thread);
    this.summary?.draw(scope, state.order);
    this.overview?.draw(scope);
    this.account.draw(scope, chosen);
    if (this.lanes) this.drawLanes(this.lanes, chosen, thread);
    this.breakdown.select(scope, chosen, { thread, waiters, foldsRuntime: !state.runtime });
  }

  redraw() {
    this.drawnSelection = this.drawnAddress = "";
    this.update();
  }
}

async function start() {
  new Report(await unpackRecording(JSON.parse(byId("data").textContent))).redraw();
  markReady();
}

start();
