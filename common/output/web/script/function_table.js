// The sortable table of functions and markers.
import { ROW } from "../../svg/script/call_tree.js";
import { html } from "../../svg/script/dom.js";
import { percent } from "../../svg/script/format.js";
import { Table } from "./table.js";
import { changeLabel, functionLabel } from "./words.js";

/** @typedef {import("./table.js").Column<number>} Column of a name */
/** @typedef {ReturnType<import("./typical.js").Typical["ofStacks"]>} Usual */

const LISTED_ROWS = 25;

export class FunctionTable {
  caveat = html("p", { id: "caveat", class: "quiet" });

  /**
   * @param {import("../../svg/script/call_tree.js").CallTree} tree
   * @param {import("../../svg/script/legend.js").Legend} legend
   * @param {import("./address.js").Go} go
   */
  constructor(tree, legend, go) {
    this.tree = tree;
    this.legend = legend;
    /** @type {Table<number>} */
    this.table = new Table("table", LISTED_ROWS, {
      sort: (sort) => go({ sort }),
      pick: (name) => go({ function: tree.fullNames[name] }),
    });
    this.element = html("div", {}, this.caveat, this.table.element);
    this.restName = tree.looks.find(({ kind }) => kind === ROW.rest)?.name ?? -1;
  }

  /**
   * @param {import("./selection.js").Sums} sums
   * @param {Usual} usual
   * @returns {Column[]}
   */
  figureColumns(sums, usual) {
    const { figure } = this.legend;
    const whole = sums.weight[0];
    return /** @type {const} */ (["self", "total"]).flatMap((key) => {
      const where = key === "self" ? "in the function itself" : "in it and all that it calls";
      const weights = sums[key];
      /** @type {Column} */
      const plain = {
        key,
        title: key === "self" ? "Self" : "Total",
        hint: `The weight ${where}`,
        value: (name) => weights[name],
        cell: (name) => figure(weights[name]),
      };
      if (!usual)
        return [
          plain,
          {
            ...plain,
            key: `${key}-share`,
            title: "share",
            cell: (name) => percent(weights[name], whole),
          },
        ];
      /** @param {number} name */
      const value = (name) => Math.round(weights[name] - usual[key](name));
      const hint = `How much more there is ${where} than its median in on-time frames`;
      return [
        plain,
        {
          key: `${key}-excess`,
          title: "vs typical",
          hint,
          value,
          cell: (name) => changeLabel(value(name), whole, figure),
        },
      ];
    });
  }

  /**
   * @param {import("./selection.js").Sums} sums
   * @param {Usual} usual
   * @param {boolean[] | null} isFound by name, during a search
   * @param {import("./address.js").State} state
   */
  draw(sums, usual, isFound, state) {
    const { briefNames, fullNames } = this.tree;
    const unseen = sums.self[this.restName] ?? 0;
    this.caveat.textContent = unseen
      ? `These are lower bounds: ${percent(unseen, sums.weight[0])} of the weight ends in calls that were left out.`
      : "";
    const names = [];
    for (let name = 0; name < briefNames.length; name++)
      if ((sums.total[name] || usual?.total(name)) && isFound?.[name] !== false) names.push(name);
    /** @type {Column[]} */
    const columns = [
      {
        key: "name",
        title: "Function or marker",
        isText: true,
        value: (name) => briefNames[name],
        cell: (name, shown) => functionLabel(this.tree, name, shown),
      },
      ...this.figureColumns(sums, usual),
    ];
    const isKnown = columns.some(({ key }) => key === state.sort?.replace(/^-/, ""));
    const order = isKnown ? state.sort : usual ? "self-excess" : "self";
    this.table.isPicked = (name) => fullNames[name] === state.function;
    this.table.draw(columns, names, order, (a, b) => sums.total[b] - sums.total[a]);
  }
}
