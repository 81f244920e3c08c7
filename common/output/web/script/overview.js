// For a recording without frames: all threads' work over the whole time, to drag a selection on.
import { svg } from "../../svg/script/dom.js";
import { TimelineView } from "../../svg/script/timeline_view.js";
import { timeAddress } from "./address.js";
import { pieceItems } from "./piece_rows.js";

const HEIGHT = 56;

export class Overview {
  drawnWidth = 0;

  /**
   * @param {import("./recording.js").Recording} recording
   * @param {import("../../svg/script/legend.js").Legend} legend
   * @param {import("../../svg/script/tooltip.js").Tooltip} tooltip
   * @param {import("./address.js").Go} go
   */
  constructor(recording, legend, tooltip, go) {
    this.recording = recording;
    this.view = new TimelineView(recording.trackChart.axis, legend, tooltip, {
      drag: (begin, end) => go(timeAddress(begin, end)),
    });
    this.element = this.view.element;
    this.element.id = "overview";
  }

  drawWork() {
    const { data, pieces, situations } = this.recording;
    const ids = [];
    for (let piece = 0; piece < pieces.count; piece++)
      if (data.isBlamed || situations[pieces.situation[piece]].isWork) ids.push(piece);
    const items = pieceItems(this.recording, ids, null, this.view, HEIGHT);
    const title = "All threads' work";
    this.view.show([
      { kind: "lane", title, note: "", height: HEIGHT, items, levels: [], describe: () => [] },
    ]);
    this.drawnWidth = this.view.width;
  }

  /** @param {import("./scope.js").Scope} scope */
  draw({ begin, end, isWhole }) {
    const { view } = this;
    view.setRange(0, this.recording.data.span);
    if (view.width !== this.drawnWidth) this.drawWork();
    const x = view.xOf(begin);
    const place = { x, width: Math.max(view.xOf(end) - x, 1), height: "100%" };
    view.overlay.replaceChildren(isWhole ? "" : svg("rect", { class: "window", ...place }));
  }
}
