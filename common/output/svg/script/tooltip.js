// The one tooltip of a page. It stays inside the window, and goes when what is under it may move.
import { html, onKeys, swatch } from "./dom.js";

/** @typedef {{ text: string, look?: string, fill?: string }} Line `fill` is a swatch's class */

const TOOLTIP_MARGIN = 6;
const TOOLTIP_CHARACTERS = 500; // in a line

export class Tooltip {
  element = html("div", { id: "tooltip", role: "tooltip" });

  constructor() {
    const hide = () => this.hide();
    window.addEventListener("scroll", hide, true);
    for (const event of ["resize", "blur", "hashchange"]) window.addEventListener(event, hide);
    onKeys(window, { Escape: hide });
  }

  hide() {
    this.element.replaceChildren();
  }

  /**
   * @param {{ clientX: number, clientY: number }} point
   * @param {Line[]} lines
   */
  show({ clientX, clientY }, lines) {
    this.element.replaceChildren(
      ...lines.map(({ text, look = "", fill }) => {
        const cut =
          text.length > TOOLTIP_CHARACTERS ? `${text.slice(0, TOOLTIP_CHARACTERS)}…` : text;
        return html("div", { class: look }, fill ? swatch(fill) : "", cut);
      }),
    );
    const { width, height } = this.element.getBoundingClientRect();
    const { clientWidth, clientHeight } = document.documentElement;
    const x = Math.min(clientX + 14, clientWidth - width - TOOLTIP_MARGIN);
    const y = clientY + height + 22 < clientHeight ? clientY + 16 : clientY - height - 10;
    const [left, top] = [x, y].map((at) => Math.round(Math.max(at, TOOLTIP_MARGIN)));
    this.element.style.transform = `translate(${left}px, ${top}px)`;
  }

  /**
   * Describes whatever the pointer is on in `area`.
   * @param {HTMLElement} area
   * @param {(event: PointerEvent) => Line[]} describe
   */
  follow(area, describe) {
    area.addEventListener("pointermove", (event) =>
      this.show(event, event.buttons ? [] : describe(event)),
    );
    area.addEventListener("pointerleave", () => this.hide());
  }
}
