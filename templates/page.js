// What the parts of the page share: the data, the chosen metric and encode, axes and tooltips.
// Names reach the page only as text nodes.

const { encodes, clocks, metrics } = JSON.parse(document.getElementById("charts").textContent);
const chosen = { metric: 0, encode: 0 };
const redraws = [];

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function choose(change) {
  Object.assign(chosen, change);
  for (const redraw of redraws) redraw();
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function press(buttons, isPressed) {
  buttons.forEach((button, place) => button.setAttribute("aria-pressed", isPressed(button, place)));
}

/** Round numbers from `low` to `high`, about `count` of them, and the decimals that they need. */
function ticks(low, high, count) {
  const rough = (high - low) / Math.max(count, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= rough) * power;
  return { values: multiples(low, high, step), decimals: clamp(-Math.floor(Math.log10(step)), 0, 8) };
}

function multiples(low, high, step) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** A span of scores with a margin, which is never empty. */
function padded(low, high) {
  const margin = (high - low) * 0.06 || Math.abs(high) * 0.01 || 1;
  return [low - margin, high + margin];
}

/** An event's place in an element, in pixels. */
function pointer(event, within) {
  const box = within.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

/** Calls `move` as a pointer is pressed and dragged, and `end` when it is lifted or lost. */
function onDrag(target, move, end = () => {}) {
  let isDown = false;
  target.addEventListener("pointerdown", (event) => {
    isDown = event.button === 0;
    if (!isDown) return;
    target.setPointerCapture(event.pointerId);
    move(event);
  });
  target.addEventListener("pointermove", (event) => isDown && move(event));
  for (const type of ["pointerup", "pointercancel"]) {
    target.addEventListener(type, (event) => {
      if (isDown) end(event);
      isDown = false;
    });
  }
}

function tipRow(encode, value) {
  const { colour, name } = encodes[encode];
  return element("p", `colour${colour}`, element("i", "dot"), element("bdi", "", name), element("b", "", value));
}

/** Shows a chart's tooltip beside a point, on the side that has room. */
function showTip(chart, [x, y], ...rows) {
  const tip = chart.querySelector(".tip");
  tip.replaceChildren(...rows);
  tip.hidden = false;
  const left = x < chart.clientWidth / 2 ? x + 16 : x - 16 - tip.offsetWidth;
  tip.style.left = `${clamp(left, 0, chart.clientWidth - tip.offsetWidth)}px`;
  tip.style.top = `${clamp(y - tip.offsetHeight / 2, 0, chart.clientHeight - tip.offsetHeight)}px`;
}

{
  const [tabs, tables, rows] = [all("#metrics button"), all(".metric"), all("tr[data-encode]")];
  tabs.forEach((tab, metric) => tab.addEventListener("click", () => choose({ metric })));
  for (const row of rows) row.addEventListener("click", () => choose({ encode: +row.dataset.encode }));
  redraws.push(() => {
    press(tabs, (_, metric) => metric === chosen.metric);
    tables.forEach((table, metric) => (table.hidden = metric !== chosen.metric));
    for (const row of rows) row.classList.toggle("chosen", +row.dataset.encode === chosen.encode);
  });
  if (metrics.length > 0) {
    // An observer also fires at the start, once every script has run.
    new ResizeObserver(() => choose({})).observe(document.querySelector("header"));
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => choose({}));
  }
}
