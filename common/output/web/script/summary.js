// The top of a report of frames: the headline, each frame's time, the causes, and the slow frames.
import { button, byId, html, svg, swatch } from "../../svg/script/dom.js";
import { counted, grouped } from "../../svg/script/format.js";
import { TimelineView } from "../../svg/script/timeline_view.js";
import { frameAddress, NO_SCOPE } from "./address.js";
import { VERDICTS } from "./recording.js";
import { hitchesAround, worstOf } from "./scope.js";
import { Table } from "./table.js";
import { kindLabel, roughly, VERDICT_WORDS } from "./words.js";

/** @import { Group, Hitch, Process } from "./recording.js" */
/** @import { Scope } from "./scope.js" */

const FEWEST_BARS = 40; // that the chart has room for
const LISTED_PROCESSES = 4;
const LISTED_CAUSES = 12;
const LISTED_FRAMES = 100;

export class Summary {
  headline = html("h2", { id: "headline" });
  key = html("div", { class: "key quiet" });
  remarks = html("div", { id: "remarks" });
  surfaces = html("div", { id: "surfaces", class: "tools" });
  slowTitle = html("h2");
  series = 0;

  /**
   * @param {import("./recording.js").Recording} recording
   * @param {import("../../svg/script/legend.js").Legend} legend
   * @param {import("../../svg/script/tooltip.js").Tooltip} tooltip
   * @param {import("./address.js").Go} go
   */
  constructor(recording, legend, tooltip, go) {
    this.recording = recording;
    this.go = go;
    const axis = { ...recording.frameChart.axis, noun: "frame" };
    this.view = new TimelineView(axis, legend, tooltip, {
      click: (place) => this.choose(this.view.itemAt(this.view.rows[0].items, place)?.frame),
      drag: (begin, end) => this.choose(this.frameAt(begin), this.frameAt(end)),
    });
    this.view.element.id = "frames";
    /** @type {Table<Group>} */
    this.causes = new Table("causes", LISTED_CAUSES, {
      pick: (group) => this.chooseGroup(group),
    });
    /** @type {Table<Hitch>} */
    this.hitches = new Table("hitches", LISTED_FRAMES, {
      sort: (order) => go({ order }),
      pick: ({ frame }) => this.choose(frame),
    });
    /** @type {Table<Process>} */
    this.processes = new Table("processes", LISTED_PROCESSES, {
      pick: ({ series: [first] }) => {
        const worst = worstOf(hitchesAround(recording, first));
        if (worst) go({ ...frameAddress(recording, worst.frame), thread: "" });
        else this.showSeries(first);
      },
    });
    this.processes.element.hidden = recording.processes.length < 2;
    const causes = [this.processes.element, this.headline, this.causes.element, this.remarks];
    this.element = html(
      "section",
      { id: "summary" },
      ...causes,
      this.surfaces,
      this.view.element,
      this.key,
    );
    this.aside = html("aside", { id: "slow" }, this.slowTitle, this.hitches.element);
  }

  /** @param {number} index */
  showSeries(index) {
    this.go({ ...NO_SCOPE, surface: String(index + 1), thread: "" });
  }

  /** @param {Process | undefined} process */
  drawChoices(process) {
    const { series, processes } = this.recording;
    const title = `${processes.length} programs drew frames. Click one to see its causes below.`;
    /** @type {import("./table.js").Column<Process>} */
    const column = { key: "name", title, isText: true, value: ({ headline }) => headline };
    this.processes.isPicked = (it) => it === process;
    this.processes.draw([column], processes);
    const own = process?.series ?? [...series.keys()];
    const hadFocus = this.surfaces.contains(document.activeElement);
    const buttons = own.map((index) => {
      const { brief, slow } = series[index];
      const isShown = String(index === this.series);
      return button(`${brief} (${grouped(slow)} slow)`, () => this.showSeries(index), {
        "aria-pressed": isShown,
      });
    });
    this.surfaces.replaceChildren(...buttons);
    this.surfaces.hidden = own.length < 2;
    if (hadFocus) buttons[own.indexOf(this.series)].focus();
  }

  /**
   * @param {number | undefined} first
   * @param {number | undefined} last
   */
  choose(first, last = first) {
    if (first !== undefined) this.go(frameAddress(this.recording, first, last));
  }

  /** @param {Group} group which a link names by its place too, where its cause is not enough */
  chooseGroup(group) {
    const groups = this.recording.series[this.series].process?.groups ?? [];
    const isShared = groups.some((other) => other !== group && other.cause === group.cause);
    const place = isShared ? String(groups.indexOf(group) + 1) : "";
    this.go({ ...NO_SCOPE, cause: group.cause || "-", group: place });
    byId("verdict").scrollIntoView({ block: "nearest" });
  }

  /** @param {number} place */
  frameAt(place) {
    const { rows, offset, first } = this.recording.series[this.series];
    const number = place / this.view.axis.frameUnits - offset + first;
    return rows.findLast((frame) => this.recording.frames.number[frame] <= number) ?? rows[0];
  }

  /** @param {Scope} scope */
  drawChart(scope) {
    const { frames, series } = this.recording;
    const { offset, first, count, chart, rows, budget } = series[this.series];
    const { view } = this;
    const { frameUnits } = view.axis;
    const room = Math.max(count, FEWEST_BARS);
    view.axis.series = [series[this.series]];
    view.setRange(offset * frameUnits, (offset + room) * frameUnits);
    const hasChoice = !this.surfaces.hidden || !this.processes.element.hidden;
    const levels = chart.levels.map((level) => ({ ...level, end: view.end }));
    view.show([
      { ...chart, levels, title: hasChoice ? series[this.series].brief : "Each frame's time" },
    ]);
    /** @param {number} frame */
    const overlaps = (frame) =>
      frames.begin[frame] < scope.end && frames.begin[frame] + frames.length[frame] > scope.begin;
    const chosen = scope.isWhole ? [] : (scope.frames ?? rows.filter(overlaps));
    const columns = chosen
      .filter((frame) => frames.series[frame] === this.series)
      .map((frame) => Math.round(view.xOf((offset + frames.number[frame] - first) * frameUnits)));
    const width = view.width / room + 6;
    const d = [...new Set(columns)].map(
      (x) => `M${x - 3} 0h${width}v${chart.height + 4}h${-width}z`,
    );
    view.plots[0].prepend(svg("path", { class: "selected", d: d.join("") }));
    const looks = new Set(chart.items.flatMap(({ boxes }) => boxes.map(({ look }) => look)));
    this.key.replaceChildren(
      ...VERDICTS.filter((it) => looks.has(it)).map((it) =>
        html("span", {}, swatch(it), VERDICT_WORDS[it]),
      ),
      budget
        ? html("span", {}, html("span", { class: "excess" }, "╌╌ "), `budget, ${roughly(budget)}`)
        : "",
      looks.has("deadline") ? html("span", {}, "── deadline") : "",
      count > view.width ? html("span", {}, "Where frames share a pixel, the worst is drawn.") : "",
      html("span", {}, "Click a frame, or drag over several."),
    );
  }

  /**
   * @param {Group[]} groups
   * @param {Scope} scope
   */
  drawCauses(groups, scope) {
    /** @type {import("./table.js").Column<Group>[]} */
    const columns = [
      { key: "count", title: "Frames", value: ({ frames }) => frames.length },
      {
        key: "lost",
        title: "Lost",
        hint: "Their time beyond that of typical frames",
        value: ({ lost }) => lost,
        cell: ({ lost }) => roughly(lost),
      },
      {
        key: "kind",
        title: "Kind",
        isText: true,
        value: ({ kind }) => kind,
        cell: ({ kind }) => kindLabel(kind),
      },
      {
        key: "cause",
        title: "Cause",
        isText: true,
        value: ({ brief }) => brief,
        cell: ({ brief }) => html("span", {}, brief || "-"),
      },
      { key: "sentence", title: "What happened", isText: true, value: ({ sentence }) => sentence },
    ];
    const chosen = scope.isWhole ? [] : (scope.frames ?? []);
    this.causes.isPicked = ({ frames }) =>
      chosen.length > 0 && chosen.length <= frames.length && frames.includes(chosen[0]);
    this.causes.draw(
      columns.filter(({ key }) => key !== "kind" || groups.some(({ kind }) => kind)),
      groups,
    );
    this.causes.element.hidden = !groups.length;
  }

  /**
   * @param {Scope} scope
   * @param {string} order
   */
  drawSlowFrames(scope, order) {
    const { frames, series } = this.recording;
    const hitches = hitchesAround(this.recording, this.series);
    const isMixed = hitches.some(({ frame }) => frames.series[frame] !== this.series);
    /** @param {Hitch} hitch */
    const causeOf = ({ frame, kind, brief, sentence }) => {
      const verdict = VERDICTS[frames.verdict[frame]];
      const notes = [
        verdict === "late" ? "" : VERDICT_WORDS[verdict],
        isMixed ? series[frames.series[frame]].brief : "",
      ];
      const note = html("div", { class: "quiet" }, notes.filter(Boolean).join(" · "));
      return html(
        "span",
        { title: sentence },
        kind && kind !== "unknown" ? html("span", { class: "quiet" }, kindLabel(kind), " ") : "",
        brief || (kind && kind !== "unknown" ? "" : "-"),
        note,
      );
    };
    /** @type {import("./table.js").Column<Hitch>[]} */
    const columns = [
      {
        key: "frame",
        title: "Frame",
        rises: true,
        value: ({ frame }) => frames.number[frame],
        cell: ({ frame }) => grouped(frames.number[frame]),
      },
      {
        key: "time",
        title: "Time",
        value: ({ frame }) => frames.length[frame],
        cell: ({ frame }) => roughly(frames.length[frame]),
      },
      { key: "cause", title: "Cause", isText: true, value: ({ brief }) => brief, cell: causeOf },
    ];
    this.hitches.isPicked = ({ frame }) => scope.frames?.length === 1 && scope.frames[0] === frame;
    this.hitches.draw(columns, hitches, order);
    this.slowTitle.textContent = counted(hitches.length, "slow frame");
    this.aside.hidden = !hitches.length;
  }

  /**
   * @param {Scope} scope
   * @param {string} order of the slow frames
   */
  draw(scope, order = "time") {
    this.series = scope.series;
    const { process } = this.recording.series[scope.series];
    this.drawChoices(process);
    this.headline.textContent = process?.headline ?? "";
    this.remarks.replaceChildren(...(process?.remarks ?? []).map((text) => html("p", {}, text)));
    this.drawCauses(process?.groups ?? [], scope);
    this.drawSlowFrames(scope, order);
    this.drawChart(scope);
  }
}
