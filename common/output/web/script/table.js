// A table that sorts by any column, and shows more rows on request.
import { button, html } from "../../svg/script/dom.js";
import { grouped } from "../../svg/script/format.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {string} [hint]
 * @property {(row: Row) => number | string} value
 * @property {(row: Row, shown: Row[]) => Node | string} [cell] if not the value
 * @property {boolean} [isText] so it lies to the left, and is first sorted upwards
 * @property {boolean} [rises] a number that is first sorted upwards
 */

/**
 * The first `count` in this order, without sorting them all.
 * @template T
 * @param {T[]} items
 * @param {(a: T, b: T) => number} compare
 * @param {number} count
 */
function firstSorted(items, compare, count) {
  /** @type {T[]} */
  let best = [];
  /** @type {T | undefined} */
  let bar;
  for (const item of items) {
    if (bar !== undefined && compare(item, bar) >= 0) continue;
    if (best.push(item) < 2 * count) continue;
    best = best.sort(compare).slice(0, count);
    bar = best[count - 1];
  }
  return best.sort(compare).slice(0, count);
}

/** @template Row */
export class Table {
  head = html("tr");
  body = html("tbody");
  redraw = () => {};
  /** @type {(row: Row) => boolean} */
  isPicked = () => false;

  /**
   * @param {string} id
   * @param {number} limit of rows at first; each press doubles it
   * @param {{ sort?: (order: string) => void, pick?: (row: Row) => void }} actions
   */
  constructor(id, limit, actions) {
    this.limit = limit;
    this.actions = actions;
    this.more = button("", () => this.showMore(), { class: "more" });
    const table = html("table", { id }, html("thead", {}, this.head), this.body);
    this.element = html("div", {}, table, this.more);
  }

  showMore() {
    this.limit *= 2;
    this.redraw();
  }

  /**
   * @param {Column<Row>} column
   * @param {string} order
   */
  drawHeading({ key, title, hint = "", isText, rises }, order) {
    const { sort } = this.actions;
    const isUp = Boolean(isText || rises) === (order === key);
    const way = order.replace(/^-/, "") !== key ? "none" : isUp ? "ascending" : "descending";
    const press = () => sort?.(order === key ? `-${key}` : key);
    const label = sort ? button(title, press, { "data-sort": key }) : title;
    return html("th", { class: isText ? "text" : "", title: hint, "aria-sort": way }, label);
  }

  /**
   * @param {Column<Row>[]} columns
   * @param {Row} row
   * @param {Row[]} rows
   */
  drawRow(columns, row, rows) {
    const { pick } = this.actions;
    const cells = columns.map(({ key, value, cell, isText }, index) => {
      const content = cell ? cell(row, rows) : value(row);
      const shown = typeof content === "number" ? grouped(content) : content;
      const attributes = {
        class: isText ? `text ${key}` : key,
        ...(!isText && { "data-value": value(row) }),
      };
      return html("td", attributes, pick && !index ? button(shown, () => {}) : shown);
    });
    const element = html(
      "tr",
      pick ? { "aria-selected": String(this.isPicked(row)) } : {},
      ...cells,
    );
    element.addEventListener("click", () => getSelection()?.type !== "Range" && pick?.(row));
    return element;
  }

  /**
   * @param {Column<Row>[]} columns
   * @param {Row[]} rows
   * @param {string} order a column's key, after a "-" to reverse it; any other leaves them as they are
   * @param {(a: Row, b: Row) => number} [breakTie]
   */
  draw(columns, rows, order = "", breakTie = () => 0) {
    this.redraw = () => this.draw(columns, rows, order, breakTie);
    const column = columns.find(({ key }) => key === order.replace(/^-/, ""));
    const way = Boolean(column?.isText || column?.rises) === (order === column?.key) ? 1 : -1;
    const values = rows.map((row) => column?.value(row) ?? 0);
    /** @type {(a: number, b: number) => number} */
    const compare = (a, b) =>
      values[a] === values[b]
        ? breakTie(rows[a], rows[b]) || a - b
        : values[a] < values[b]
          ? -way
          : way;
    const shown = firstSorted([...rows.keys()], compare, this.limit).map((index) => rows[index]);
    const buttons = () => Array.from(this.element.querySelectorAll("button"));
    const focused = buttons().indexOf(/** @type {HTMLButtonElement} */ (document.activeElement));
    this.head.replaceChildren(...columns.map((it) => this.drawHeading(it, order)));
    this.body.replaceChildren(...shown.map((row) => this.drawRow(columns, row, shown)));
    this.more.textContent = `Show more of ${grouped(rows.length)} rows`;
    this.more.hidden = rows.length <= this.limit;
    buttons()[focused]?.focus({ preventScroll: true });
  }
}
