// What the table of frames says of the selection, and where each of its milliseconds went.
import { html, swatch } from "../../svg/script/dom.js";
import { duration, percent, signed } from "../../svg/script/format.js";
import { FLAG, VERDICTS } from "./recording.js";
import { Table } from "./table.js";
import { changeLabel, KINDS, kindLook, PHASE_WORDS, roughly, VERDICT_WORDS } from "./words.js";

/** @import { Recording } from "./recording.js" */
/** @import { Scope } from "./scope.js" */

/**
 * @typedef {object} Entry a thread's time of one kind, in one phase
 * @property {string} phase
 * @property {string} kind
 * @property {number} [waiter]
 * @property {string} who
 * @property {number} time
 * @property {number} [change] from typical frames
 */

const LISTED_ENTRIES = 10; // the last of which holds all the smaller ones
const LEAST_ENTRY_SHARE = 0.01;
const NAMED_CULPRITS = 2;
const LEAST_CULPRIT_SHARE = 0.05; // of an entry

/**
 * Its length, verdict and deadline.
 * @param {Recording} recording
 * @param {number} frame
 */
function factsOf({ data, frames, series, hitchOf }, frame) {
  const { typical, budget, rows } = series[frames.series[frame]];
  const [flags, length, hitch] = [frames.flags[frame], frames.length[frame], hitchOf.get(frame)];
  const deadline = data.hasBudget ? 0 : frames.deadline[frame];
  const verdict =
    flags & FLAG.first ? "the program's start" : VERDICT_WORDS[VERDICTS[frames.verdict[frame]]];
  const limit = deadline ? "deadline" : budget ? "budget" : "usual time on screen";
  const facts = [
    `${duration(length)}, ${verdict}`,
    flags & FLAG.unfinished && "unfinished when the recording stopped",
    hitch && hitch.over > 0 && `${roughly(hitch.over)} past its ${limit}`,
    !(hitch && hitch.over > 0) && deadline && `its deadline was after ${roughly(deadline)}`,
    flags & FLAG.seen && "the screen showed a gap",
    rows.length > 1 && `the median frame takes ${roughly(typical)}`,
    frames.gpuTime[frame] >= 0 && `its GPU jobs took ${roughly(frames.gpuTime[frame])}`,
    hitch?.jank && hitch.jank !== "None" && `Android says: ${hitch.jank.replaceAll(",", ", ")}`,
    frames.vsync[frame] && `vsync id ${frames.vsync[frame]}`,
  ];
  return facts.filter(Boolean).join(" · ");
}

/**
 * @param {Recording} recording
 * @param {Scope} scope
 * @returns {(Node | string)[]}
 */
export function verdictOf(recording, scope) {
  const { data, frames, series, hitchOf } = recording;
  if (scope.isWhole && series.length)
    return ["Choose a frame, or drag over the chart or the threads."];
  if (scope.isWhole) return [data.span ? "Drag over time to select a part of it." : ""];
  if (!scope.frames) return [];
  if (scope.frames.length > 1) {
    const total = scope.frames.reduce((sum, frame) => sum + frames.length[frame], 0);
    const slow = scope.frames.filter((frame) => frames.flags[frame] & FLAG.slow).length;
    const typical = roughly(series[scope.series].typical);
    return [`${duration(total)} in all · ${slow} slow · the median frame takes ${typical}`];
  }
  const hitch = hitchOf.get(scope.frames[0]);
  const facts = html("p", { id: "facts", class: "quiet" }, factsOf(recording, scope.frames[0]));
  if (!hitch) return [facts];
  const excess =
    hitch.cause && hitch.excess ? `${signed(hitch.excess, duration)} in ${hitch.brief}` : "";
  const cause = html("span", { class: "excess strong" }, excess);
  return [html("p", {}, cause, excess && hitch.sentence ? ": " : "", hitch.sentence), facts];
}

export class Account {
  title = html("h3");
  bar = html("div", { class: "shares" });
  /** @type {Table<Entry>} */
  table = new Table("account", Infinity, {});
  element = html("section", {}, this.title, this.bar, this.table.element);

  /**
   * @param {Recording} recording
   * @param {import("./typical.js").Typical} typical
   */
  constructor(recording, typical) {
    this.recording = recording;
    this.typical = typical;
    /** @type {Map<string, number>} */
    const known = new Map();
    /** @type {Omit<Entry, "time" | "who">[]} */
    this.entries = [];
    this.entryOf = recording.situations.map(({ phase, kind, waiter }) => {
      const key = JSON.stringify([phase, kind, waiter]);
      if (!known.has(key)) known.set(key, this.entries.push({ phase, kind, waiter }) - 1);
      return known.get(key) ?? 0;
    });
  }

  /**
   * @param {ArrayLike<number>} ids
   * @param {(index: number) => number} weightAt
   */
  sumByEntry(ids, weightAt) {
    /** @type {Map<number, number>} */
    const sums = new Map();
    for (let i = 0; i < ids.length; i++) {
      const entry = this.entryOf[this.recording.pieces.situation[ids[i]]];
      sums.set(entry, (sums.get(entry) ?? 0) + weightAt(i));
    }
    return sums;
  }

  /**
   * The entry's thread, and those that held it up longest.
   * @param {number} key
   * @param {import("./selection.js").Pieces} chosen
   */
  whoseTime(key, { ids, weights }) {
    const { pieces, situations, threads } = this.recording;
    const waiter = this.entries[key].waiter ?? 0;
    /** @type {Map<number, number>} */
    const times = new Map();
    for (let i = 0; i < ids.length; i++) {
      const situation = pieces.situation[ids[i]];
      const { thread } = situations[situation];
      if (this.entryOf[situation] === key) times.set(thread, (times.get(thread) ?? 0) + weights[i]);
    }
    const whole = [...times.values()].reduce((sum, time) => sum + time, 0);
    times.delete(waiter);
    const held = [...times.values()].reduce((sum, time) => sum + time, 0);
    const own = threads[waiter].name;
    const named = [...times]
      .filter(([, time]) => time > LEAST_CULPRIT_SHARE * held)
      .sort((a, b) => b[1] - a[1])
      .slice(0, NAMED_CULPRITS)
      .map(([index, time]) => {
        const { name, tid } = threads[index];
        return `${name === own && tid !== null ? `${name} ${tid}` : name}${time === whole ? "" : ` (${roughly(time)})`}`;
      });
    if (held <= LEAST_CULPRIT_SHARE * whole) return own;
    if (!named.length) return `${own}, held up by ${times.size} threads`;
    const more = times.size > named.length ? ` and ${times.size - named.length} more` : "";
    return `${own}, held up by ${named.join(", ")}${more}`;
  }

  /**
   * The largest, by phase. With one for the others and one for what is missing, they add up to `length`.
   * @param {Scope} scope
   * @param {import("./selection.js").Pieces} chosen
   * @param {Map<number, number>} sums
   * @param {number} missing
   */
  listEntries(scope, chosen, sums, missing) {
    const { weight } = this.recording.pieces;
    const usual = this.typical.compare(scope, "account", () => ({
      keys: this.entries.length,
      measure: (ids, add) => {
        for (const [key, sum] of this.sumByEntry(ids, (i) => weight[ids[i]])) add(key, sum);
      },
    }));
    const largest = [...sums].sort((a, b) => b[1] - a[1]);
    const least = LEAST_ENTRY_SHARE * largest.reduce((sum, [, time]) => sum + time, 0);
    const listed = Math.min(largest.filter(([, time]) => time >= least).length, LISTED_ENTRIES - 1);
    const small = largest.length > listed + 1 ? largest.splice(listed) : [];
    /** @type {Entry[]} */
    const all = largest.map(([key, time]) => ({
      ...this.entries[key],
      time,
      who: this.whoseTime(key, chosen),
      change: usual ? Math.round(time - usual(key)) : undefined,
    }));
    const phases = Object.keys(PHASE_WORDS);
    all.sort((a, b) => phases.indexOf(a.phase) - phases.indexOf(b.phase));
    const rest = small.reduce((sum, [, time]) => sum + time, 0);
    if (rest) all.push({ phase: "", kind: "", who: `${small.length} smaller parts`, time: rest });
    if (missing >= 1)
      all.push({ phase: "", kind: "unknown", who: "not in the input", time: missing });
    return all;
  }

  /**
   * @param {Map<number, number>} sums
   * @param {number} missing
   */
  drawBar(sums, missing) {
    const byKind = new Map([["unknown", Math.max(missing, 0)]]);
    for (const [key, time] of sums)
      byKind.set(this.entries[key].kind, (byKind.get(this.entries[key].kind) ?? 0) + time);
    const whole = [...byKind.values()].reduce((sum, time) => sum + time, 0);
    const parts = [...byKind].filter(([, time]) => time >= 1).sort((a, b) => b[1] - a[1]);
    this.bar.replaceChildren(
      ...parts.map(([kind, time]) => {
        const title = `${roughly(time)} ${KINDS.get(kind) ?? kind}`;
        const style = `width:${(100 * time) / whole}%`;
        return html(
          "div",
          { class: kindLook(kind), style, title },
          html("span", {}, time > whole / 8 ? title : ""),
        );
      }),
    );
  }

  /**
   * Only a path adds up to its frame, so it stays hidden without one.
   * @param {Scope} scope
   * @param {import("./selection.js").Pieces} chosen
   */
  draw(scope, chosen) {
    const { data, frames, series, situations } = this.recording;
    const rows = scope.frames ?? (scope.isWhole ? series[scope.series]?.rows : null) ?? [];
    this.element.hidden = !rows.length || !data.hasPaths || !situations.some(({ kind }) => kind);
    if (this.element.hidden) return;
    const length = rows.reduce((sum, frame) => sum + frames.length[frame], 0);
    const sums = this.sumByEntry(chosen.ids, (i) => chosen.weights[i]);
    const missing = [...sums.values()].reduce((rest, time) => rest - time, length);
    const whole = length - Math.min(missing, 0);
    const entries = this.listEntries(scope, chosen, sums, missing);
    /** @type {import("./table.js").Column<Entry>[]} */
    const columns = [
      { key: "time", title: "Time", value: ({ time }) => time, cell: ({ time }) => roughly(time) },
      {
        key: "share",
        title: "Share",
        value: ({ time }) => time / whole,
        cell: ({ time }) => percent(time, whole, 0),
      },
      {
        key: "change",
        title: "vs typical",
        value: ({ change }) => change ?? 0,
        cell: ({ change }) => (change === undefined ? "" : changeLabel(change, whole, roughly)),
      },
      { key: "phase", title: "Phase", isText: true, value: ({ phase }) => phase },
      {
        key: "kind",
        title: "Spent",
        isText: true,
        value: ({ kind }) => kind,
        cell: ({ kind }) =>
          kind ? html("span", {}, swatch(kindLook(kind)), KINDS.get(kind) ?? kind) : "",
      },
      { key: "who", title: "Thread", isText: true, value: ({ who }) => who },
    ];
    /** @type {Record<string, boolean>} */
    const isEmpty = {
      change: entries.every(({ change }) => change === undefined),
      phase: entries.every(({ phase }) => !phase || phase === "loop"),
    };
    this.title.textContent = `Where the ${duration(whole)} went`;
    this.drawBar(sums, missing);
    this.table.draw(
      columns.filter(({ key }) => !isEmpty[key]),
      entries,
    );
  }
}
