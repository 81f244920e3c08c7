// The selection by function: the flame graph and the table, beside the typical frame.
import { changeKey, changeLook } from "../../svg/script/change.js";
import { checkbox, html } from "../../svg/script/dom.js";
import { FlameView } from "../../svg/script/flame_view.js";
import { signed } from "../../svg/script/format.js";
import { Search } from "../../svg/script/search.js";
import { FunctionTable } from "./function_table.js";
import { addUp, countSamples, framesIn, piecesIn, typicalScope } from "./selection.js";

/** @import { Filter, Pieces, Scope, Sums } from "./selection.js" */

const LEAST_BOX_WIDTH = 2; // pixels

export class Breakdown {
  key = changeKey();
  empty = html("p", { id: "empty", class: "quiet" }, "There are no samples in this selection.");
  /** @type {Map<string, Sums>} of all typical frames, for the last filter */
  typicalSums = new Map();
  /** @type {(state: import("./address.js").State) => void} */
  showView = () => {};

  /**
   * @param {import("./recording.js").Recording} recording
   * @param {import("../../svg/script/legend.js").Legend} legend
   * @param {import("../../svg/script/tooltip.js").Tooltip} tooltip
   * @param {import("./address.js").Go} go
   * @param {import("./address.js").Go} adjust the same, without a step in the history
   */
  constructor(recording, legend, tooltip, go, adjust) {
    const { tree, situations } = recording;
    this.recording = recording;
    this.legend = legend;
    this.weight = new Float64Array(tree.size);
    this.typical = typicalScope(recording);
    this.flame = new FlameView(
      { tree, weight: new Float64Array(1) },
      legend,
      tooltip,
      LEAST_BOX_WIDTH,
    );
    this.table = new FunctionTable(tree, legend, adjust, (name) => this.reveal(name));
    this.search = new Search(legend, () =>
      adjust({ search: this.search.field.value, full: this.search.full.input.checked ? "1" : "" }),
    );
    this.waits = checkbox("waits", "Include waits", (isOn) => go({ waits: isOn ? "1" : "0" }));
    this.waits.label.hidden = situations.every(({ isWork }) => isWork);
    this.change = checkbox("change", "Colour by change", (isOn) =>
      adjust({ colour: isOn ? "" : "class" }),
    );
    this.fold = checkbox("fold", "Fold runtime", (isOn) => adjust({ runtime: isOn ? "" : "1" }));
    this.fold.label.title = "Draw a run of kernel or library frames as its first";
    this.key.prepend("Against a typical frame:");
    const tools = [
      html("h2", {}, "Stacks"),
      this.waits.label,
      this.change.label,
      this.fold.label,
      this.flame.reset,
    ];
    this.element = html(
      "div",
      { class: "breakdown" },
      html(
        "section",
        {},
        html("div", { class: "tools" }, ...tools, this.search.element),
        legend.element,
        this.key,
        this.empty,
        html("div", { class: "scroller" }, this.flame.element),
        this.flame.details,
      ),
      html("section", {}, html("h2", {}, "Functions"), this.table.element),
    );
  }

  /**
   * Zooms to a function's heaviest box.
   * @param {number} name
   */
  reveal(name) {
    const { weight } = this.flame.profile;
    const { outermost } = this.recording;
    const heaviest = outermost.reduce(
      (best, it, node) => (it === name && weight[node] > (best && weight[best]) ? node : best),
      0,
    );
    this.flame.zoom(heaviest);
    this.flame.details.scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {Scope} typical
   * @param {Filter} filter
   */
  sumTypical(typical, filter) {
    const key = JSON.stringify(filter);
    let known = this.typicalSums.get(key);
    if (!known) {
      const weight = new Float64Array(this.weight.length);
      known = addUp(this.recording, piecesIn(this.recording, typical), filter, weight);
      this.typicalSums = new Map([[key, known]]);
    }
    return known;
  }

  /**
   * Adds up a selection, for showView().
   * @param {Scope} scope
   * @param {Pieces} chosen
   * @param {Filter} filter
   */
  select(scope, chosen, filter) {
    const { recording, legend } = this;
    const sums = addUp(recording, chosen, filter, this.weight);
    const { weight } = sums;
    /** @type {Float64Array | undefined} */
    let counts;
    /** @param {number} node */
    const samples = (node) => {
      counts ??= countSamples(recording, chosen, filter);
      return counts[node];
    };
    const factor = scope.isWhole
      ? 0
      : framesIn(recording, scope) / (this.typical?.frames?.length ?? 1);
    const typical = this.typical && factor ? this.sumTypical(this.typical, filter) : null;
    /** @param {number} node */
    const usual = (node) => (typical?.weight[node] ?? 0) * factor;
    /** @param {number} node */
    const paint = (node) => changeLook(usual(node), weight[node]);
    /** @param {number} node */
    const compare = (node) => {
      const change = signed(weight[node] - usual(node), legend.figure);
      return typical
        ? [{ text: `${change} against a typical ${legend.figure(usual(node))}`, fill: paint(node) }]
        : [];
    };
    const plain = { tree: recording.tree, weight, samples, compare };
    const painted = { ...plain, paint };
    legend.showWeights(sums.styles, sums.members);
    this.waits.input.checked = !filter.waiters;
    this.waits.input.indeterminate = Boolean(filter.waiters?.length);
    this.change.label.hidden = !typical;
    this.empty.hidden = weight[0] > 0;
    this.flame.element.hidden = !weight[0];

    this.showView = (state) => {
      const showsChange = typical !== null && state.colour !== "class";
      this.change.input.checked = showsChange;
      this.key.hidden = !showsChange;
      this.flame.foldsRuntime = this.fold.input.checked = !state.runtime;
      this.search.field.value = state.search ?? "";
      this.search.full.input.checked = Boolean(state.full);
      const { query } = this.search;
      this.search.found.textContent = this.flame.show(showsChange ? painted : plain, query);
      const against = typical && { sums: typical, factor };
      this.table.draw(sums, weight[0], against, this.flame.isFound, state.sort ?? "");
    };
  }
}
