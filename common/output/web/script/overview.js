// For a recording without frames: all threads' work over the whole time, to drag a selection on.
import { html, onDrag } from "../../svg/script/dom.js";
import { NO_SCOPE } from "./address.js";
import { drawRuler, freshPen } from "./canvas.js";
import { paintPieces } from "./lane_painter.js";

const OVERVIEW_HEIGHT = 56;

export class Overview {
  canvas = html("canvas", { id: "overview", role: "img", "aria-label": "Work over time" });
  ruler = html("div", { class: "ruler" });
  window = html("div", { class: "window" });
  element = html("div", { class: "overview" }, this.canvas, this.ruler, this.window);

  /**
   * @param {import("./recording.js").Recording} recording
   * @param {import("./address.js").Go} go
   */
  constructor(recording, go) {
    this.recording = recording;
    const { span } = recording.data;
    onDrag(this.element, () => this.canvas, {
      drag: (from, to) =>
        go({ ...NO_SCOPE, time: `${Math.floor(from * span)}-${Math.ceil(to * span)}` }),
    });
  }

  paint() {
    const { data, pieces, situations } = this.recording;
    const stretch = { begin: 0, end: data.span, width: this.canvas.clientWidth };
    const ids = [];
    for (let piece = 0; piece < pieces.count; piece++)
      if (data.isBlamed || situations[pieces.situation[piece]].isWork) ids.push(piece);
    const pen = freshPen(this.canvas, stretch.width, OVERVIEW_HEIGHT);
    paintPieces(pen, this.recording, ids, stretch, OVERVIEW_HEIGHT, false);
    drawRuler(this.ruler, 0, data.span, true);
  }

  /** @param {import("./selection.js").Scope} scope */
  draw({ begin, end, isWhole }) {
    const { span } = this.recording.data;
    this.window.hidden = isWhole;
    this.window.style.left = `${(100 * begin) / span}%`;
    this.window.style.width = `${(100 * (end - begin)) / span}%`;
  }
}
