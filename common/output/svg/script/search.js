// The search field, its switch for full names, and the colour picked in the legend.
import { checkbox, html, onKeys } from "./dom.js";

/**
 * @typedef {object} Query at most one of `test` and `colour` is set
 * @property {((name: string) => boolean) | null} test
 * @property {boolean} inFullNames
 * @property {number | null} colour
 */

/** @type {Query} */
export const NO_QUERY = { test: null, inFullNames: false, colour: null };

/**
 * What is typed matches as plain text or, where it is one, as a regular expression; case is ignored.
 * @param {string} typed
 * @returns {(name: string) => boolean}
 */
function matcher(typed) {
  const plain = new RegExp(typed.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  try {
    const pattern = new RegExp(typed, "i");
    return (name) => pattern.test(name) || plain.test(name);
  } catch {
    return (name) => plain.test(name);
  }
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
  found = html("output", { id: "found", class: "quiet" });
  element = html("div", { class: "search" }, this.found, this.field, this.full.label);
  /** @type {number | null} */
  colour = null;

  /**
   * @param {import("./legend.js").Legend} legend
   * @param {() => void} changed
   */
  constructor(legend, changed) {
    this.changed = changed;
    this.full.label.title = "Also search parameter lists and template arguments";
    this.field.addEventListener("input", () => this.set(this.field.value, null));
    legend.onPick = (colour) => this.set("", colour === this.colour ? null : colour);
    onKeys(window, { "/": () => this.field.focus() });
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

  /** @returns {Query} */
  get query() {
    const test = this.field.value ? matcher(this.field.value) : null;
    return { test, inFullNames: this.full.input.checked, colour: this.colour };
  }
}
