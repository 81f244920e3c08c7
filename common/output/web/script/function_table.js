// The sortable table of functions and markers.
import { ROW } from "../../svg/script/call_tree.js";
import { button, html } from "../../svg/script/dom.js";
import { fitName, grouped, percent, signed } from "../../svg/script/format.js";

/** @import { CallTree } from "../../svg/script/call_tree.js" */

/** @typedef {{ self: Float64Array, total: Float64Array }} FunctionSums by name */

/**
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {string} hint
 * @property {(name: number) => number} value
 * @property {(value: number) => string} format
 */

const NAME_CHARACTER = 6.7; // pixels, on average
const TABLE_ROWS = 25; // at first; each press doubles them

/**
 * The first `count` names in this order, without sorting them all.
 * @param {number[]} names
 * @param {(a: number, b: number) => number} compare
 * @param {number} count
 */
function firstSorted(names, compare, count) {
  /** @type {number[]} */
  let best = [];
  let bar = -1;
  for (const name of names) {
    if (bar >= 0 && compare(name, bar) > 0) continue;
    if (best.push(name) < 2 * count) continue;
    best = best.sort(compare).slice(0, count);
    bar = best[count - 1];
  }
  return best.sort(compare).slice(0, count);
}

export class FunctionTable {
  head = html("tr");
  body = html("tbody");
  more = button("", () => this.showMore(), { id: "more-rows" });
  caveat = html("p", { id: "caveat", class: "quiet" });
  element = html(
    "div",
    {},
    this.caveat,
    html(
      "div",
      { class: "wide" },
      html("table", { id: "table" }, html("thead", {}, this.head), this.body),
    ),
    this.more,
  );
  limit = TABLE_ROWS;
  redraw = () => {};

  /**
   * @param {CallTree} tree
   * @param {import("../../svg/script/legend.js").Legend} legend
   * @param {import("./address.js").Go} go
   * @param {(name: number) => void} reveal
   */
  constructor(tree, legend, go, reveal) {
    this.tree = tree;
    this.legend = legend;
    this.go = go;
    this.reveal = reveal;
    this.restName = tree.looks.find(({ kind }) => kind === ROW.rest)?.name ?? -1;
  }

  showMore() {
    this.limit *= 2;
    this.redraw();
  }

  /**
   * The first is the default order.
   * @param {FunctionSums} sums
   * @param {number} whole
   * @param {{ sums: FunctionSums, factor: number } | null} typical
   * @returns {Column[]}
   */
  columnsFor(sums, whole, typical) {
    const { figure } = this.legend;
    return /** @type {const} */ (["self", "total"]).flatMap((key) => {
      const hint = key === "self" ? "in the function itself" : "in it and all that it calls";
      const weights = sums[key];
      /** @param {number} name */
      const value = (name) => weights[name];
      const title = key === "self" ? "Self" : "Total";
      const plain = { key, title, hint: `The weight ${hint}`, value, format: figure };
      if (!typical)
        return [
          plain,
          { ...plain, key: `${key}-share`, title: "share", format: (it) => percent(it, whole) },
        ];
      const excess = {
        key: `${key}-excess`,
        title: "vs typical",
        hint: `How much more there is ${hint} than in as many typical frames`,
        value: (/** @type {number} */ name) =>
          Math.round(value(name) - typical.sums[key][name] * typical.factor),
        format: (/** @type {number} */ change) => (change ? signed(change, figure) : "0"),
      };
      return [plain, excess];
    });
  }

  /**
   * @param {FunctionSums} sums
   * @param {number} whole
   * @param {{ sums: FunctionSums, factor: number } | null} typical
   * @param {boolean[] | null} isFound by name, during a search
   * @param {string} sort a column's key or "name", after a "-" to reverse it
   */
  draw(sums, whole, typical, isFound, sort) {
    this.redraw = () => this.draw(sums, whole, typical, isFound, sort);
    const { briefNames, fullNames } = this.tree;
    const columns = this.columnsFor(sums, whole, typical);
    const unseen = sums.self[this.restName] ?? 0;
    this.caveat.textContent = unseen
      ? `These are lower bounds: ${percent(unseen, whole)} of the weight ends in calls that were left out.`
      : "";
    const wanted = sort.replace(/^-/, "");
    const column = columns.find(({ key }) => key === wanted) ?? columns[typical ? 1 : 0];
    const sorted = wanted === "name" ? wanted : column.key;
    const way = sort === `-${sorted}` ? -1 : 1;
    const names = [];
    const values = new Float64Array(briefNames.length);
    for (let name = 0; name < values.length; name++) {
      if (!(sums.total[name] || typical?.sums.total[name]) || isFound?.[name] === false) continue;
      names.push(name);
      values[name] = column.value(name);
    }
    /** @type {(a: number, b: number) => number} */
    const compare =
      sorted === "name"
        ? (a, b) => way * (briefNames[a] < briefNames[b] ? -1 : 1)
        : (a, b) => way * (values[b] - values[a]) || sums.total[b] - sums.total[a] || a - b;

    const headings = [{ key: "name", title: "Function or marker", hint: "" }, ...columns];
    const focused = headings.findIndex((_, i) =>
      this.head.children[i]?.contains(document.activeElement),
    );
    const buttons = headings.map(({ key, title, hint }) =>
      button(title, () => this.go({ sort: key === sorted && way > 0 ? `-${key}` : key }), {
        title: hint,
        "data-sort": key,
      }),
    );
    const order = way > 0 === (sorted === "name") ? "ascending" : "descending";
    this.head.replaceChildren(
      ...headings.map(({ key }, i) =>
        html("th", { "aria-sort": key === sorted ? order : "none" }, buttons[i]),
      ),
    );
    buttons[focused]?.focus();
    const room = Math.floor(this.head.children[0].clientWidth / NAME_CHARACTER);
    this.body.replaceChildren(
      ...firstSorted(names, compare, this.limit).map((name) => {
        const label = button(fitName(briefNames[name], room), () => this.reveal(name), {
          title: fullNames[name],
        });
        const cells = columns.map(({ key, value, format }) => {
          const isLate = key.endsWith("excess") && value(name) > 0.05 * whole;
          return html(
            "td",
            { class: isLate ? "late strong" : "", "data-value": value(name) },
            format(value(name)),
          );
        });
        return html("tr", {}, html("td", {}, label), ...cells);
      }),
    );
    this.more.textContent = `Show more of ${grouped(names.length)} rows`;
    this.more.hidden = names.length <= this.limit;
  }
}
