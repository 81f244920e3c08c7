// The slow frames, and their causes by the time that they cost.
import { button, html } from "../../svg/script/dom.js";
import { counted, duration, fitName, grouped, signed } from "../../svg/script/format.js";
import { NO_SCOPE } from "./address.js";
import { culpritPhrase } from "./recording.js";

const NAME_COLUMNS = 20;
const LISTED_CAUSES = 8;
const LISTED_FRAMES = 200; // more, at each press

/** @param {number} nanoseconds */
const roughly = (nanoseconds) => duration(nanoseconds, 3);

export class SlowList {
  element = html("aside", { id: "slow" });
  list = html("div", { id: "hitches" });
  more = button("List more", () => this.listMore());
  /** @type {{ element: HTMLElement, key: "frame" | "frames" | "cause", value: string }[]} */
  choices = [];

  /**
   * @param {import("./recording.js").Recording} recording
   * @param {import("./address.js").Go} go
   */
  constructor(recording, go) {
    this.recording = recording;
    this.go = go;
    const { hitches } = recording;
    /** @type {Map<string, { brief: string, count: number, excess: number }>} */
    const causes = new Map();
    for (const { cause, brief, excess } of hitches.filter((hitch) => hitch.cause)) {
      const sum = causes.get(cause) ?? { count: 0, excess: 0 };
      causes.set(cause, { brief, count: sum.count + 1, excess: sum.excess + excess });
    }
    const costliest = [...causes]
      .sort(([, a], [, b]) => b.excess - a.excess)
      .slice(0, LISTED_CAUSES);
    const rows = costliest.map(([cause, { brief, count, excess }]) =>
      this.choice("cause", cause, cause, [
        fitName(brief, NAME_COLUMNS),
        counted(count, "frame"),
        signed(excess, roughly),
      ]),
    );
    this.element.append(
      html(
        "h2",
        {},
        causes.size > rows.length ? `The costliest of ${causes.size} causes` : "Causes",
      ),
      html(
        "div",
        { id: "causes" },
        ...rows,
        this.choice("frames", "slow", "", ["All slow frames together"]),
      ),
      html("h2", {}, counted(hitches.length, "slow frame")),
      this.list,
      this.more,
    );
    this.listMore();
  }

  /**
   * @param {"frame" | "frames" | "cause"} key
   * @param {string} value
   * @param {string} hint
   * @param {string[]} cells
   */
  choice(key, value, hint, cells) {
    const element = button("", () => this.go({ ...NO_SCOPE, [key]: value }), { class: "choice" });
    element.title = hint;
    element.append(...cells.map((cell) => html("span", {}, cell)));
    this.choices.push({ element, key, value });
    return element;
  }

  listMore() {
    const { hitches, frames } = this.recording;
    const listed = this.list.childElementCount;
    for (const hitch of hitches.slice(listed, listed + LISTED_FRAMES))
      this.list.append(
        this.choice("frame", String(hitch.frame), `${hitch.cause} ${culpritPhrase(hitch)}`, [
          grouped(frames.number[hitch.frame]),
          fitName(hitch.brief, NAME_COLUMNS) || "no cause stands out",
          hitch.cause && signed(hitch.excess, roughly),
          roughly(frames.length[hitch.frame]),
          culpritPhrase(hitch),
        ]),
      );
    this.more.hidden = this.list.childElementCount === hitches.length;
  }

  /** @param {import("./address.js").State} state */
  mark(state) {
    for (const { element, key, value } of this.choices)
      element.setAttribute("aria-pressed", String(state[key] === value));
  }
}
