// The search field, its switches, and the colour picked in the legend.
import { button, checkbox, html, onKeys } from "./dom.js";

/** @typedef {(drawn: string, full?: string) => boolean} Test of a name */
/** @typedef {{ test: Test | null, colour: number | null }} Query at most one is set */

/** @type {Query} */
export const NO_QUERY = { test: null, colour: null };

/**
 * Plain text, in any case. A name that was copied from a box may have "…" for what was cut.
 * @param {string} typed
 */
function plainPattern(typed) {
  const parts = typed
    .trim()
    .replace(/ \(\+\d+\)$/, "")
    .split("…");
  return new RegExp(
    parts.map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join(".*"),
    "i",
  );
}

export class Search {
  field = html("input", {
    id: "search",
    type: "search",
    placeholder: "Search ( / )",
    "aria-label": "Search",
    spellcheck: "false",
  });
  full = checkbox("full", "Full names", () => this.changed());
  regex = checkbox("regex", "Regex", () => this.changed());
  found = html("output", { id: "found", class: "quiet" });
  /** @type {number | null} */
  colour = null;
  isBroken = false;

  /**
   * @param {import("./legend.js").Legend} legend
   * @param {() => void} changed
   * @param {() => void} next goes to the next match
   */
  constructor(legend, changed, next) {
    this.changed = changed;
    this.next = button("Next match", next, { id: "next-match", title: "Enter", hidden: "" });
    const parts = [this.found, this.next, this.field, this.regex.label, this.full.label];
    this.element = html("div", { class: "search" }, ...parts);
    this.full.label.title = "Also search parameter lists and template arguments";
    this.regex.label.title = "Read the text as a regular expression";
    this.field.addEventListener("input", () => this.set(this.field.value, null));
    this.field.addEventListener("keydown", ({ key }) => key === "Enter" && next());
    legend.onPick = (colour) => this.set("", colour === this.colour ? null : colour);
    onKeys(window, { "/": () => this.focus(), Escape: () => this.field.blur() });
  }

  /**
   * @param {string} text
   * @param {number | null} colour
   */
  set(text, colour) {
    this.field.value = text;
    this.colour = colour;
    this.changed();
  }

  focus() {
    this.field.focus();
    this.field.select();
  }

  /**
   * Says what the query found.
   * @param {string} figures
   * @param {boolean} hasMatches that Next match can go to
   */
  report(figures, hasMatches) {
    const typed = this.field.value.trim();
    let nothing = "no match";
    if (this.isBroken) nothing = "not a regular expression";
    else if (!this.regex.input.checked && /^\^|\$$|\||\.\*/.test(typed))
      nothing = "no match; for an expression, tick Regex";
    this.found.textContent = figures || (typed ? nothing : "");
    this.next.hidden = !hasMatches;
  }

  /** @returns {Query} */
  get query() {
    const typed = this.field.value;
    const isRegex = this.regex.input.checked;
    this.isBroken = false;
    if (!typed.trim()) return { test: null, colour: this.colour };
    // Only a full name has parameters, template arguments or a clone's suffix.
    const inFull = this.full.input.checked || (!isRegex && /[(<]|\.\w+\.\d|\.cold/.test(typed));
    try {
      const pattern = isRegex ? new RegExp(typed, "i") : plainPattern(typed);
      /** @type {Test} */
      const test = (drawn, full = drawn) =>
        full === typed || pattern.test(drawn) || (inFull && pattern.test(full));
      return { test, colour: null };
    } catch {
      this.isBroken = true;
      return NO_QUERY;
    }
  }
}
