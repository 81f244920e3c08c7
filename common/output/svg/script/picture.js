// Replaces an SVG picture's still drawing with a page that fills the window and keeps its tools in sight.
import { byId, html, onKeys, svg } from "./dom.js";
import { Legend } from "./legend.js";
import { Search } from "./search.js";
import { Tooltip } from "./tooltip.js";

export const readPictureData = () => JSON.parse(byId("data").textContent);

export class Picture {
  tooltip = new Tooltip();
  tools = html("div", { class: "tools" });
  main = html("main", { class: "scroller" });
  footer = html("footer");

  /**
   * @param {import("./legend.js").LegendData} data
   * @param {string} help
   * @param {{ search: () => void, next: () => void, escape: () => void }} actions
   */
  constructor(data, help, actions) {
    this.legend = new Legend(data);
    this.search = new Search(this.legend, actions.search, actions.next);
    const title = html("h1", { id: "title" }, byId("title").textContent);
    this.subtitle = html("p", { id: "subtitle", class: "quiet" }, byId("subtitle").textContent);
    const notes = Array.from(document.querySelectorAll(".note"), ({ textContent }) =>
      html("p", { class: "note quiet" }, textContent),
    );
    this.main.append(this.subtitle, ...notes);
    this.footer.append(html("p", { class: "help quiet" }, help));
    const header = html("header", {}, title, this.tools, this.search.element, this.legend.element);
    const page = html(
      "div",
      { class: "picture" },
      header,
      this.main,
      this.footer,
      this.tooltip.element,
    );
    byId("still").replaceWith(svg("foreignObject", { width: "100%", height: "100%" }, page));
    const root = document.documentElement;
    for (const name of ["viewBox", "width", "height", "role"]) root.removeAttribute(name);
    root.classList.add("live");
    onKeys(window, {
      Escape: () => {
        this.search.set("", null);
        actions.escape();
      },
    });
  }
}
