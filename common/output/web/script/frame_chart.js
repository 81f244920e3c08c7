// Every frame's time against the budget. A click chooses a frame, and a drag several.
import { html, onDrag } from "../../svg/script/dom.js";
import { duration, grouped, roundStep, signed } from "../../svg/script/format.js";
import { NO_SCOPE } from "./address.js";
import { coloursOf, drawRuler, fractionAcross, freshPen } from "./canvas.js";
import { culpritPhrase, PACE } from "./recording.js";

const CHART_HEIGHT = 130;
const CHART_TOP = 10; // room for the marks of frames that are too tall
const LABEL_HEIGHT = 12;
const CLICK_REACH = 4; // pixels, within which a slow frame is preferred
const PACE_LOOKS = ["normal", "slow", "partial"];

export class FrameChart {
  canvas = html("canvas", { id: "frames", role: "img", "aria-label": "Frame times" });
  levels = html("div", { class: "levels" });
  ruler = html("div", { class: "ruler" });
  element = html("div", { class: "chart" }, this.levels, this.canvas, this.ruler);

  /**
   * @param {import("./recording.js").Recording} recording
   * @param {import("../../svg/script/tooltip.js").Tooltip} tooltip
   * @param {import("./address.js").Go} go
   */
  constructor(recording, tooltip, go) {
    this.recording = recording;
    const { frames, data } = recording;
    // A few frames, such as those of a loading screen, must not flatten the rest.
    const lengths = frames.length.filter((_, frame) => frames.pace[frame] !== PACE.partial).sort();
    const usual = Math.max(
      2 * (lengths[Math.floor(0.98 * (lengths.length - 1))] ?? 0),
      4 * data.budget,
    );
    const tallest = lengths.at(-1) ?? Math.max(...frames.length);
    this.scale = Math.max(Math.min(tallest, usual || tallest), 1.15 * data.budget, 1);
    this.drawLevels();
    tooltip.follow(this.canvas, (event) =>
      this.describe(this.frameNear(fractionAcross(this.canvas, event))),
    );
    onDrag(this.element, () => this.canvas, {
      click: (at) => go({ ...NO_SCOPE, frame: String(this.frameNear(at)) }),
      drag: (from, to) => go({ ...NO_SCOPE, frames: `${this.frameAt(from)}-${this.frameAt(to)}` }),
    });
  }

  /** @param {number} length */
  yOf(length) {
    return CHART_HEIGHT - Math.min(length / this.scale, 1) * (CHART_HEIGHT - CHART_TOP);
  }

  /** @param {number} fraction of the width */
  frameAt(fraction) {
    const { count } = this.recording.frames;
    return Math.max(Math.min(Math.floor(fraction * count), count - 1), 0);
  }

  /** @param {number} fraction of the width */
  frameNear(fraction) {
    const { length, pace, count } = this.recording.frames;
    const width = this.canvas.clientWidth;
    const reach = width / count > 2 * CLICK_REACH ? 0 : CLICK_REACH / width;
    let best = this.frameAt(fraction);
    if (pace[best] === PACE.slow && count <= width) return best;
    for (
      let frame = this.frameAt(fraction - reach);
      frame <= this.frameAt(fraction + reach);
      frame++
    )
      if (pace[frame] === PACE.slow && length[frame] > length[best]) best = frame;
    return best;
  }

  /**
   * @param {number} frame
   * @returns {import("../../svg/script/tooltip.js").Line[]}
   */
  describe(frame) {
    const { frames, hitchOf } = this.recording;
    const hitch = hitchOf.get(frame);
    return [
      {
        text: `Frame ${grouped(frames.number[frame])}: ${duration(frames.length[frame])}`,
        look: "strong",
      },
      {
        text: hitch?.cause ? `${signed(hitch.excess, duration)} in ${hitch.brief}` : "",
        look: "late",
      },
      { text: hitch ? culpritPhrase(hitch) : "" },
      { text: frames.pace[frame] === PACE.partial ? "cut by an end of the recording" : "" },
    ].filter(({ text }) => text);
  }

  drawLevels() {
    const { budget } = this.recording.data;
    /**
     * @param {number} length
     * @param {string} look
     * @param {string} label
     */
    const addLevel = (length, look, label) =>
      this.levels.append(
        html("div", { class: look, style: `top:${this.yOf(length)}px` }, html("span", {}, label)),
      );
    const step = roundStep(this.scale / 5);
    for (let length = 0; length <= this.scale; length += step)
      if (!budget || Math.abs(this.yOf(length) - this.yOf(budget)) > LABEL_HEIGHT)
        addLevel(length, "level", length ? duration(length) : "0");
    if (budget) addLevel(budget, "level limit", duration(budget, 3));
  }

  /** @param {import("./selection.js").Scope} scope */
  draw(scope) {
    const { frames } = this.recording;
    const width = this.canvas.clientWidth;
    const pen = freshPen(this.canvas, width, CHART_HEIGHT);
    // Where frames share a pixel, the longest stands for them.
    const columns = Math.min(frames.count, Math.ceil(width));
    const pitch = width / columns;
    /** @param {number} frame */
    const columnOf = (frame) => Math.floor((frame * columns) / frames.count);
    const longest = new Int32Array(columns).fill(-1);
    const isChosen = new Uint8Array(columns);
    frames.length.forEach((length, frame) => {
      const column = columnOf(frame);
      if (longest[column] < 0 || length > frames.length[longest[column]]) longest[column] = frame;
      const overlaps =
        frames.begin[frame] < scope.end && frames.begin[frame] + length > scope.begin;
      if (overlaps && !scope.frames && !scope.isWhole) isChosen[column] = 1;
    });
    for (const frame of scope.frames ?? []) isChosen[columnOf(frame)] = 1;

    pen.fillStyle = coloursOf("selected").fill;
    isChosen.forEach((is, column) => {
      if (is) pen.fillRect(column * pitch - 2, 0, pitch + 4, CHART_HEIGHT);
    });
    const paints = PACE_LOOKS.map((look) => coloursOf(look).fill);
    const gap = pitch >= 3 ? pitch * 0.09 : 0;
    longest.forEach((frame, column) => {
      const y = this.yOf(frames.length[frame]);
      const isNormalChoice = isChosen[column] && frames.pace[frame] === PACE.normal;
      pen.fillStyle = isNormalChoice ? coloursOf("picked").fill : paints[frames.pace[frame]];
      pen.fillRect(column * pitch + gap, y, pitch - 2 * gap, CHART_HEIGHT - y);
      if (frames.length[frame] > this.scale)
        pen.fill(new Path2D(`M${(column + 0.5) * pitch} 1l4 7h-8z`));
    });
    drawRuler(this.ruler, 0, frames.count, false);
  }
}
