// The report: it lays out the parts, and redraws them whenever the address changes.
import { button, byId, html, markReady, onKeys, onWidthChange } from "../../svg/script/dom.js";
import { duration, signed } from "../../svg/script/format.js";
import { Legend } from "../../svg/script/legend.js";
import { Tooltip } from "../../svg/script/tooltip.js";
import { changeAddress, NO_SCOPE, readAddress } from "./address.js";
import { Breakdown } from "./breakdown.js";
import { darkScheme } from "./canvas.js";
import { FrameChart } from "./frame_chart.js";
import { Lanes } from "./lanes.js";
import { Overview } from "./overview.js";
import { culpritPhrase, unpackRecording } from "./recording.js";
import { piecesIn, scopeOf, waitersThatMatter } from "./selection.js";
import { SlowList } from "./slow_list.js";

/** @import { State } from "./address.js" */
/** @import { Recording } from "./recording.js" */

class Report {
  tooltip = new Tooltip();
  title = html("h2", { id: "selection" });
  verdict = html("p", { id: "verdict" });
  everything = button("Show all", () => this.showAll(), { id: "all", title: "Escape" });
  drawnSelection = "";
  drawnAddress = "";

  /** @param {Recording} recording */
  constructor(recording) {
    const { data, frames, hitches } = recording;
    const legend = new Legend(data);
    this.recording = recording;
    this.chart = frames.count ? new FrameChart(recording, this.tooltip, this.go) : null;
    this.overview = data.span && !frames.count ? new Overview(recording, this.go) : null;
    this.slow = hitches.length ? new SlowList(recording, this.go) : null;
    this.lanes = data.span ? new Lanes(recording, legend, this.tooltip, this.go) : null;
    this.breakdown = new Breakdown(recording, legend, this.tooltip, this.go, this.adjust);
    this.scope = scopeOf(recording, {});
    this.layOut();
    window.addEventListener("hashchange", () => this.update());
    darkScheme.addEventListener("change", () => this.redraw());
    onWidthChange(document.body, () => this.redraw());
    onKeys(window, {
      Escape: () => this.clear(),
      "[": () => this.step(-1, false),
      "]": () => this.step(1, false),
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
    this.drawnAddress = ""; // the legend's pick is not in it
    this.update();
  };

  layOut() {
    const steps = this.slow
      ? [
          button("‹ Slow", () => this.step(-1, true), {
            id: "previous",
            title: "The previous slow frame (P)",
          }),
          button("Slow ›", () => this.step(1, true), {
            id: "next",
            title: "The next slow frame (N)",
          }),
        ]
      : [];
    const tools = html("div", { class: "tools" }, this.everything, ...steps);
    const bar = html(
      "div",
      { class: "bar", "aria-live": "polite" },
      this.title,
      this.verdict,
      tools,
    );
    const detail = html(
      "div",
      { class: "detail" },
      bar,
      this.lanes?.element ?? "",
      this.breakdown.element,
    );
    const keys = [
      this.slow ? "N and P go to the next and previous slow frame" : "",
      this.chart ? "] and [ to any frame" : "",
      this.lanes ? "+ and − zoom in time, and , and . move" : "",
      "in the flame graph, arrows move, Enter zooms and C copies the name",
      "/ searches",
      "Esc steps back",
    ];
    byId("report").replaceChildren(
      (this.chart ?? this.overview)?.element ?? "",
      html("div", { class: this.slow ? "beside" : "" }, this.slow?.element ?? "", detail),
      html("p", { class: "help quiet" }, `Keys: ${keys.filter(Boolean).join(" · ")}`),
      this.tooltip.element,
    );
  }

  /** Undoes the search and the flame graph's zoom or, with neither, the selection. */
  clear() {
    const { flame, search } = this.breakdown;
    const isLooking = flame.focus || search.field.value || search.colour !== null;
    flame.focus = 0;
    search.field.blur();
    search.set("", null);
    if (!isLooking) this.showAll();
  }

  showAll() {
    this.go({ ...NO_SCOPE, thread: "", waits: "" });
  }

  /**
   * @param {1 | -1} way
   * @param {boolean} toSlow
   */
  step(way, toSlow) {
    const { frames, hitches } = this.recording;
    const candidates = toSlow ? hitches.map(({ frame }) => frame) : [...frames.begin.keys()];
    if (way < 0) candidates.reverse();
    const from = this.scope.frames?.[0];
    const next = candidates.find((frame) =>
      from === undefined
        ? way * (frames.begin[frame] - this.scope.begin) >= 0
        : way * (frame - from) > 0,
    );
    if (candidates.length) this.go({ ...NO_SCOPE, frame: String(next ?? candidates[0]) });
  }

  /**
   * @param {number} factor
   * @param {number} shift in widths
   */
  zoomBy(factor, shift = 0) {
    const { span } = this.recording.data;
    const { begin, end } = this.scope;
    const length = Math.min(Math.ceil((end - begin) * factor), span);
    const wanted = Math.floor((begin + end - length) / 2 + shift * length);
    const from = Math.min(Math.max(wanted, 0), span - length);
    this.go({ ...NO_SCOPE, time: length < span ? `${from}-${from + length}` : "" });
  }

  /** @returns {(Node | string)[]} */
  judge() {
    const { data, frames, hitchOf } = this.recording;
    if (this.scope.isWhole && this.chart)
      return ["Choose a frame, or drag over the chart or the threads."];
    if (this.scope.isWhole) return [this.lanes ? "Drag over time to select a part of it." : ""];
    if (!this.scope.frames) return [];
    const count = this.scope.frames.length;
    const mean = this.scope.frames.reduce((sum, frame) => sum + frames.length[frame], 0) / count;
    const usual = data.median ? `, against a median of ${duration(data.median)}` : "";
    const time = `${count > 1 ? "On average " : ""}${duration(mean)}${usual}. `;
    const hitch = count === 1 ? hitchOf.get(this.scope.frames[0]) : undefined;
    if (!hitch) return [time];
    const advice =
      data.isTraced && !data.isBlamed ? "; sp-blame shows what a thread waited for" : "";
    if (!hitch.cause) return [time, `No cause stands out${advice}.`];
    const phrase = culpritPhrase(hitch);
    const cause = html(
      "span",
      { class: "late strong" },
      `${signed(hitch.excess, duration)} in ${hitch.brief}`,
    );
    return [time, cause, phrase ? ` (${phrase}).` : "."];
  }

  update() {
    if (this.drawnAddress === location.href) return;
    this.drawnAddress = location.href;
    const state = readAddress();
    const { frame, frames, cause, time, thread, waits } = state;
    const selection = JSON.stringify([frame, frames, cause, time, thread, waits]);
    if (selection !== this.drawnSelection) this.select(state);
    this.drawnSelection = selection;
    this.breakdown.showView(state);
  }

  /** @param {State} state */
  select(state) {
    const { recording } = this;
    const scope = scopeOf(recording, state);
    const chosen = piecesIn(recording, scope);
    const lane = Number(state.thread) in recording.lanes ? Number(state.thread) : null;
    /** @type {number[] | null} */
    let waiters = null;
    if (state.waits === "0") waiters = [];
    else if (!state.waits && lane === null) waiters = waitersThatMatter(recording, scope, chosen);
    this.scope = scope;
    this.tooltip.hide();
    this.title.textContent =
      scope.title + (lane === null ? "" : `, on ${recording.lanes[lane].name}`);
    this.verdict.replaceChildren(...this.judge());
    this.everything.hidden = scope.isWhole && lane === null;
    this.slow?.mark(state);
    (this.chart ?? this.overview)?.draw(scope);
    this.lanes?.draw(scope, chosen, lane);
    this.breakdown.select(scope, chosen, { lane, waiters });
  }

  redraw() {
    this.drawnSelection = this.drawnAddress = "";
    this.overview?.paint();
    this.update();
  }
}

async function start() {
  new Report(await unpackRecording(JSON.parse(byId("data").textContent))).redraw();
  markReady();
}

start();
