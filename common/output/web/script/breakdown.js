// The selection by function: the flame graph, the table, and one function's callers and callees.
import { changeKey, changeLook } from "../../svg/script/change.js";
import { checkbox, html } from "../../svg/script/dom.js";
import { FlameView } from "../../svg/script/flame_view.js";
import { signed } from "../../svg/script/format.js";
import { Search } from "../../svg/script/search.js";
import { Callers } from "./callers.js";
import { FunctionTable } from "./function_table.js";
import { addUp, countSamples } from "./selection.js";

/** @import { Go, State } from "./address.js" */

const LEAST_BOX_WIDTH = 2; // pixels

export class Breakdown {
  stacks = html("section");
  key = changeKey();
  empty = html("p", { id: "empty", class: "quiet" }, "There are no samples in this selection.");
  /** @type {(state: State) => void} */
  showView = () => {};

  /**
   * @param {import("./recording.js").Recording} recording
   * @param {import("../../svg/script/legend.js").Legend} legend
   * @param {import("../../svg/script/tooltip.js").Tooltip} tooltip
   * @param {import("./typical.js").Typical} typical
   * @param {{ go: Go, adjust: Go }} address the second makes no step in the history
   */
  constructor(recording, legend, tooltip, typical, { go, adjust }) {
    const { tree, situations } = recording;
    this.recording = recording;
    this.legend = legend;
    this.typical = typical;
    this.weight = new Float64Array(tree.size);
    const nothing = { tree, weight: new Float64Array(1) };
    this.flame = new FlameView(nothing, legend, tooltip, LEAST_BOX_WIDTH, this.stacks);
    this.flame.onZoom = (node) => go({ zoom: node ? String(node) : "" });
    this.table = new FunctionTable(tree, legend, go);
    this.callers = new Callers(recording, legend, go);
    this.search = new Search(
      legend,
      () => adjust(this.searchAddress()),
      () => this.flame.nextMatch(),
    );
    legend.onPick = (colour) =>
      go({ search: "", class: colour === this.search.colour ? "" : String(colour) });
    this.waits = checkbox("waits", "Include waits", (isOn) => go({ waits: isOn ? "1" : "0" }));
    this.waits.label.hidden = situations.every(({ isWork }) => isWork);
    this.change = checkbox("change", "Colour by change", (isOn) =>
      go({ colour: isOn ? "" : "class" }),
    );
    this.fold = checkbox("fold", "Fold system code", (isOn) => go({ runtime: isOn ? "" : "1" }));
    this.fold.label.title =
      "Draw a run of kernel or library frames as its first, and count a wait in the function that made it";
    this.key.prepend("Against a typical frame:");
    this.element = this.layOut();
  }

  layOut() {
    const tools = [
      this.waits.label,
      this.change.label,
      this.fold.label,
      this.flame.reset,
      this.search.element,
    ];
    const stacks = [
      html("div", { class: "tools" }, html("h3", {}, "Stacks"), ...tools),
      this.legend.element,
      this.key,
      this.empty,
      html("div", { class: "scroller" }, this.flame.element),
      this.flame.details,
    ];
    this.stacks.append(...stacks);
    const hint = html("span", { class: "quiet" }, "Click one for its callers and callees.");
    const heading = html("div", { class: "tools" }, html("h3", {}, "Functions"), hint);
    return html(
      "div",
      { class: "breakdown" },
      this.stacks,
      html("section", {}, heading, this.callers.element, this.table.element),
    );
  }

  /** @returns {State} */
  searchAddress() {
    const { field, full, regex } = this.search;
    const [isFull, isRegex] = [full, regex].map(({ input }) => (input.checked ? "1" : ""));
    return { search: field.value, full: isFull, regex: isRegex, ...(field.value && { class: "" }) };
  }

  /**
   * Sets the controls as the address has them, and returns what to mark.
   * @param {State} state
   * @returns {import("../../svg/script/search.js").Query}
   */
  readView(state) {
    const { search, flame } = this;
    if (search.field.value !== (state.search ?? "")) search.field.value = state.search ?? "";
    search.full.input.checked = Boolean(state.full);
    search.regex.input.checked = Boolean(state.regex);
    search.colour = state.class ? Number(state.class) : null;
    const zoom = Number(state.zoom ?? 0);
    if (zoom !== flame.focus) flame.focus = flame.cursor = zoom;
    return search.query;
  }

  /**
   * Adds up a selection, for showView().
   * @param {import("./scope.js").Scope} scope
   * @param {import("./selection.js").Pieces} chosen
   * @param {import("./selection.js").Filter} filter
   */
  select(scope, chosen, filter) {
    const { recording, legend, flame } = this;
    const sums = addUp(recording, chosen, filter, this.weight);
    const { weight } = sums;
    const usual = this.typical.ofStacks(scope, filter);
    /** @type {Float64Array | undefined} */
    let counts;
    /** @param {number} node */
    const samples = (node) => {
      counts ??= countSamples(recording, chosen, filter);
      return counts[node];
    };
    /** @param {number} node */
    const paint = (node) => changeLook(usual?.node(node) ?? 0, weight[node]);
    /** @param {number} node */
    const compare = (node) => {
      if (!usual) return [];
      const change = signed(weight[node] - usual.node(node), legend.figure);
      return [
        {
          text: `${change} against a typical ${legend.figure(usual.node(node))}`,
          fill: paint(node),
        },
      ];
    };
    const plain = { tree: recording.tree, weight, samples, compare };
    legend.showWeights(sums.styles, sums.members);
    this.waits.input.checked = !filter.waiters;
    this.waits.input.indeterminate = Boolean(filter.waiters?.length);
    flame.foldsRuntime = this.fold.input.checked = filter.foldsRuntime;
    this.change.label.hidden = !usual;
    this.empty.hidden = weight[0] > 0;
    flame.element.hidden = !weight[0];

    /** @type {string | undefined | null} */
    let drawnFunction = null;
    this.showView = (state) => {
      const showsChange = usual !== null && state.colour !== "class";
      this.change.input.checked = showsChange;
      this.key.hidden = !showsChange;
      legend.element.hidden = showsChange && !state.class;
      const query = this.readView(state);
      /** @type {import("../../svg/script/search.js").Test} */
      const isChosen = (_, full) => full === state.function;
      const marksFunction = state.function && !query.test && query.colour === null;
      const figures = flame.show(
        showsChange ? { ...plain, paint } : plain,
        marksFunction ? { test: isChosen, colour: null } : query,
      );
      this.search.report(figures, flame.matches.length > 0);
      this.table.draw(sums, usual, query.test ? flame.isFound : null, state);
      if (drawnFunction !== state.function)
        this.callers.draw(state.function, chosen, filter, weight[0]);
      if (drawnFunction !== null && drawnFunction !== state.function && state.function)
        this.callers.title.scrollIntoView({ block: "nearest" });
      drawnFunction = state.function;
    };
  }
}
