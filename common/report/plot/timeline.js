// Zooms the timeline by stretching its bars, and explains the bar under the pointer.
const barCount = data.lanes[0].bars.length;
const barWidth = data.width / barCount;
const laneBars = [...root.querySelectorAll(".bars")];
const veils = laneBars.map((bars) => add(bars, "path", { class: "veil" }));
const ticks = document.getElementById("ticks");
const plotTop = data.lanes[0].top;
const plotBottom = data.lanes.at(-1).top + data.laneHeight;
let first = 0, shown = barCount; // bars
let dragStart = null;

const xOf = (bar) => data.left + ((bar - first) / shown) * data.width;
const pairs = (list) => list.flatMap((value, i) => (i % 2 ? [] : [[value, list[i + 1]]]));

function barAt(point) {
  const bar = first + Math.floor(((point.x - data.left) / data.width) * shown);
  return Math.min(Math.max(bar, first), first + shown - 1);
}

function laneAt(point) {
  if (point.x < data.left || point.x > data.left + data.width) return undefined;
  return data.lanes.find(({ top }) => point.y >= top && point.y <= top + data.laneHeight);
}

function drawTicks() {
  const least = Math.floor((shown * data.step) / 12) + 1;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= least) * power;
  const end = Math.min((first + shown) * data.step, data.size);
  ticks.replaceChildren();
  for (let value = Math.ceil((first * data.step) / step) * step; value < end; value += step) {
    const x = xOf((value + (data.isSliced ? 0.5 : 0)) / data.step);
    const label = data.isSliced || !value ? grouped(value) : duration(value, 10);
    add(ticks, "path", { class: "axis", d: `M${x} ${plotBottom}v5` });
    add(ticks, "text", { class: "tick middle", x, y: plotBottom + 19 }, label);
  }
}

function zoom(from, count) {
  [first, shown] = [from, count];
  const stretch = barCount / shown;
  for (const bars of laneBars)
    bars.setAttribute("transform", `scale(${stretch} 1) translate(${-first * barWidth} 0)`);
  // The legend's swatches keep the original hatching, and the bars get one that undoes the stretch.
  for (const pattern of hatches)
    pattern.setAttribute("patternTransform", `scale(${1 / stretch} 1) rotate(45)`);
  for (const mark of root.querySelectorAll(".overflow")) {
    const bar = Number(mark.dataset.bar);
    mark.transform.baseVal[0].matrix.e = xOf(bar + 0.5);
    mark.style.display = bar >= first && bar < first + shown ? "" : "none";
  }
  drawTicks();
  reset.textContent = shown < barCount ? "Reset zoom" : "";
}

const hatches = [...root.querySelectorAll("pattern")].map((original, colour) => {
  const pattern = original.parentNode.appendChild(original.cloneNode(true));
  pattern.id += "-bars";
  for (const path of root.querySelectorAll(`.bars .s${2 * colour + 1}`))
    path.style.fill = `url(#${pattern.id})`;
  return pattern;
});

// A bar matches by its thread, one of its classes, or one of the functions in its tooltip.
function highlight(test, colour) {
  for (const path of root.querySelectorAll(".bars [class^=s]"))
    path.classList.toggle("dim", colour !== null && colourOf(path.classList[0].slice(1)) !== colour);
  const [classes, functions] = [data.classes, data.functions].map((names) =>
    names.map((name) => test?.(name)));
  let count = 0;
  data.lanes.forEach((lane, index) => {
    let veil = "";
    lane.bars.forEach(([styles, names], bar) => {
      if (!test || !styles.length) return;
      if (test(lane.name) || pairs(styles).some(([style]) => classes[colourOf(style)]) ||
          pairs(names).some(([name]) => functions[name]))
        count++;
      else veil += `M${bar * barWidth} 0h${barWidth}v${data.laneHeight}h${-barWidth}z`;
    });
    veils[index].setAttribute("d", veil);
  });
  return test ? `${grouped(count)} bar${count === 1 ? "" : "s"}` : "";
}

function describe(lane, bar) {
  const begin = bar * data.step, end = Math.min(begin + data.step, data.size);
  let place = `${duration(begin, 10)} to ${duration(begin + data.step, 10)}`;
  if (data.isSliced)
    place = end - begin > 1 ? `sum of slices ${begin} to ${end - 1}` : `slice ${begin}`;
  const [styles, functions] = lane.bars[bar].map(pairs);
  const total = styles.reduce((sum, [, weight]) => sum + weight, 0);
  return [
    { text: `${lane.name}, ${place}: ${amount(total)}`, look: "strong" },
    ...styles.map(([style, weight]) => ({ text: `${amount(weight)} ${styleName(style)}`, style })),
    ...functions.map(([name, weight]) => ({
      text: `${amount(weight)} in ${data.functions[name].slice(0, 100)}`,
      look: "quiet",
    })),
  ];
}

function showCursor(from, to) {
  const x = xOf(Math.min(from, to));
  const width = Math.max(xOf(Math.max(from, to) + 1) - x, 1);
  add(overlay, "rect", { class: "cursor", x, y: plotTop, width, height: plotBottom - plotTop });
}

root.addEventListener("mousedown", (event) => {
  if (event.button === 0 && laneAt(pointOf(event))) dragStart = barAt(pointOf(event));
});
window.addEventListener("mousemove", (event) => {
  const point = pointOf(event), lane = laneAt(point), bar = barAt(point);
  overlay.replaceChildren();
  hideTooltip();
  if (lane || dragStart !== null) showCursor(dragStart ?? bar, bar);
  if (lane && dragStart === null) showTooltip(event, describe(lane, bar));
});
window.addEventListener("mouseup", (event) => {
  const bar = barAt(pointOf(event));
  if (dragStart !== null && dragStart !== bar)
    zoom(Math.min(dragStart, bar), Math.abs(dragStart - bar) + 1);
  dragStart = null;
  overlay.replaceChildren();
});
connect({ highlight, zoomOut: () => zoom(0, barCount) });
add(root, "text", { class: "tick end", x: data.left + data.width, y: plotBottom + 40 }, "Drag to zoom");
root.appendChild(tooltip);
setHeight(page.height + 20);
