// What colours and weights mean; the other half of legend.h.
import { html, swatch } from "./dom.js";
import { duration, grouped, percent } from "./format.js";

/**
 * @typedef {object} LegendData
 * @property {string} event
 * @property {boolean} isClock
 * @property {number} total
 * @property {string[]} classes by colour; "" for one that no class has
 * @property {number[]} styleWeights
 * @property {[string, number, number][]} members the classes that are known by name, each with its
 *   colour and weight; the first stands for none
 */

const COLOUR_COUNT = 12;
const STATE_NAMES = ["", "off CPU", "state unknown"];
export const STYLE_COUNT = COLOUR_COUNT * STATE_NAMES.length;

/** @param {number} style */
export const colourOf = (style) => (style < 2 * COLOUR_COUNT ? style >> 1 : style % COLOUR_COUNT);

/** @param {number} style */
const stateOf = (style) => (style < 2 * COLOUR_COUNT ? style & 1 : 2);

/** @param {number} style */
export const isOnCpu = (style) => stateOf(style) === 0;

/** @param {number} style */
export const isOffCpu = (style) => stateOf(style) === 1;

/**
 * "off CPU" for the class that paints such a style; "" for any other class.
 * @param {string} look
 */
export const stateNameOf = (look) =>
  /^s\d+$/.test(look) ? STATE_NAMES[stateOf(Number(look.slice(1)))] : "";

/**
 * A colour's styles, by state.
 * @param {number} colour
 */
export const stylesOf = (colour) => [2 * colour, 2 * colour + 1, 2 * COLOUR_COUNT + colour];

export class Legend {
  element = html("div", { id: "legend" });
  /** @type {(colour: number) => void} */
  onPick = () => {};

  /** @param {LegendData} data */
  constructor(data) {
    this.data = data;
    /** @type {ArrayLike<number>} */
    this.memberWeights = data.members.map(([, , weight]) => weight);
    this.entries = data.classes.flatMap((name, colour) => {
      if (!name) return [];
      const weights = html("span", { class: "quiet" });
      const attributes = { type: "button", class: "entry", "data-colour": colour, title: name };
      const element = html("button", attributes, html("span", { class: "strong" }, name), weights);
      element.addEventListener("click", () => this.onPick(colour));
      this.element.append(element);
      return [{ colour, element, weights }];
    });
    this.showWeights(data.styleWeights, this.memberWeights);
  }

  /** @param {number} weight */
  figure = (weight) => (this.data.isClock && weight ? duration(weight) : grouped(weight));

  /** @param {number} weight */
  amount = (weight) =>
    this.data.isClock ? duration(weight) : `${grouped(weight)} ${this.data.event}`;

  /**
   * @param {number} style
   * @param {number} member
   */
  styleName(style, member = 0) {
    const name = this.data.members[member][0] || this.data.classes[colourOf(style)];
    return [name, STATE_NAMES[stateOf(style)]].filter(Boolean).join(", ");
  }

  /**
   * @param {ArrayLike<number>} styleWeights
   * @param {ArrayLike<number>} memberWeights
   */
  showWeights(styleWeights, memberWeights) {
    this.memberWeights = memberWeights;
    for (const { colour, element, weights } of this.entries) {
      const styles = stylesOf(colour).filter((style) => styleWeights[style]);
      element.hidden = !styles.length && styleWeights !== this.data.styleWeights;
      weights.replaceChildren(
        ...(styles.length ? styles : [2 * colour]).map((style) =>
          html("span", {}, swatch(`s${style}`), this.figure(styleWeights[style])),
        ),
      );
    }
  }

  /**
   * Marks the entries that a query finds. Returns which members it finds, and their figures.
   * @param {import("./search.js").Query} query
   * @param {number} total
   */
  find({ test, colour: picked }, total) {
    const { members } = this.data;
    const isFound = members.map(([name], member) => member > 0 && test !== null && test(name));
    const found = [...members.keys()].filter((member) => isFound[member]);
    for (const { colour, element } of this.entries) {
      const isMarked = colour === picked || found.some((member) => members[member][1] === colour);
      element.setAttribute("aria-pressed", String(isMarked));
    }
    const weight = found.reduce((sum, member) => sum + this.memberWeights[member], 0);
    const subject =
      found.length === 1 ? `class ${members[found[0]][0]}` : `${found.length} classes`;
    const figures = weight ? `${subject}: ${this.amount(weight)}, ${percent(weight, total)}` : "";
    return { isFound, figures };
  }
}
