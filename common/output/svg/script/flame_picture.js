// The flame graph's SVG. It shows the plain outline at once, and the packed detail when it is unpacked.
import { CallTree, unpackTree } from "./call_tree.js";
import { changeKey, changeLook } from "./change.js";
import { checkbox, markReady, onWidthChange } from "./dom.js";
import { FlameView } from "./flame_view.js";
import { percent, signed } from "./format.js";
import { unpackNumbers } from "./packed.js";
import { Picture, readPictureData } from "./picture.js";

/**
 * @typedef {object} FlameData
 * @property {number[][]} boxes each is parent, name, style, weight, samples, member, kind, base
 * @property {string[][]} names
 * @property {number} baseTotal 0 when there is no base
 * @property {boolean} hidesWaits at first; `base` is then the time on the CPU
 * @property {import("./packed.js").Packed} [detail]
 */

/** @typedef {{ tree: CallTree, weight: Float64Array, samples: Float64Array, base: Float64Array }} Sums */

/** @type {FlameData & import("./legend.js").LegendData} */
const data = readPictureData();

/** @returns {Sums} */
function readOutline() {
  const { boxes, names } = data;
  const looks = boxes.map(([, name, style, , , member, kind]) => ({ name, style, member, kind }));
  const parent = Int32Array.from(boxes, (box) => box[0]);
  const [weight, samples, base] = [3, 4, 7].map((at) => Float64Array.from(boxes, (box) => box[at]));
  const tree = new CallTree(parent, Int32Array.from(boxes.keys()), looks, names);
  return { tree, weight, samples, base };
}

/**
 * @param {import("./packed.js").Packed} detail
 * @returns {Promise<Sums>}
 */
async function readDetail(detail) {
  const columns = [detail.weights, detail.samples, detail.bases];
  const [tree, ...own] = await Promise.all([unpackTree(detail), ...columns.map(unpackNumbers)]);
  const [weight, samples, base] = own.map((values) => tree.sumUp(values));
  return { tree, weight, samples, base };
}

/**
 * Shares are compared, as the two sides may be of any length.
 * @param {Sums} sums
 * @param {boolean} showsBase
 * @returns {import("./flame_view.js").Profile}
 */
function profileOf({ tree, weight, samples: counts, base }, showsBase) {
  /** @param {number} node */
  const samples = (node) => counts[node];
  if (data.hidesWaits && showsBase) return { tree, weight: base };
  if (!data.baseTotal) return { tree, weight, samples };
  /** @param {number} node */
  const paint = (node) => changeLook(base[node] / base[0], weight[node] / weight[0]);
  /** @param {number} node */
  const compare = (node) => {
    const [other, side] = showsBase ? [weight, "new"] : [base, "base"];
    const points = 100 * (weight[node] / weight[0] - base[node] / base[0]);
    return [
      { text: `${side}: ${picture.legend.amount(other[node])}, ${percent(other[node], other[0])}` },
      { text: `${signed(points, (size) => size.toFixed(2))} points`, fill: paint(node) },
    ];
  };
  return showsBase
    ? { tree, weight: base, paint, compare }
    : { tree, weight, samples, paint, compare };
}

const picture = new Picture(
  data,
  "Click or Enter zooms in, Backspace out · arrows move · C copies the name · / searches, and Enter goes to the next match · Esc resets",
  {
    search: () => show(flame.profile),
    next: () => flame.nextMatch(),
    escape: () => flame.resetZoom(),
  },
);
let sums = readOutline();
const sideLabel = data.hidesWaits ? "Include waits" : "Widths of the base";
const side = checkbox("side", sideLabel, () => show(chosenProfile()));
const chosenProfile = () => profileOf(sums, side.input.checked !== data.hidesWaits);
const flame = new FlameView(chosenProfile(), picture.legend, picture.tooltip, 1, window);

/** @param {import("./flame_view.js").Profile} profile */
function show(profile) {
  picture.search.report(flame.show(profile, picture.search.query), flame.matches.length > 0);
}

async function start() {
  picture.tools.append(flame.reset);
  picture.main.append(flame.element);
  picture.footer.prepend(flame.details);
  if (data.baseTotal || data.hidesWaits) picture.tools.append(side.label);
  if (data.baseTotal) picture.legend.element.replaceWith(changeKey());
  show(flame.profile);
  flame.element.focus({ preventScroll: true });
  onWidthChange(flame.element, () => flame.draw());
  if (data.detail) {
    sums = await readDetail(data.detail);
    show(chosenProfile());
  }
  markReady();
}

start();
