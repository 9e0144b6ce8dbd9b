// Each encode's mean over the logarithm of its bitrate, with a line along each ladder's hull.
{
  const section = document.getElementById("curves");
  const [chart, svg, legend, tip] = [".chart", "svg", ".legend", ".tip"].map((s) => section.querySelector(s));
  const MARGIN = { left: 46, right: 14, top: 8, bottom: 44 };
  let points = [];

  function add(tag, attributes, text = "") {
    const shape = document.createElementNS(svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
    shape.textContent = text;
    svg.append(shape);
  }

  /** Steps of 1, 2 and 5, or powers of ten where those crowd, or even steps over a narrow span. */
  function rateTicks(low, high, count) {
    const powers = multiples(Math.floor(Math.log10(low)), Math.log10(high), 1).map((n) => 10 ** n);
    const within = (rates) => rates.filter((rate) => rate >= low && rate <= high);
    const rates = within(powers.flatMap((power) => [power, 2 * power, 5 * power]));
    if (rates.length < 3) return ticks(low, high, count).values;
    return rates.length > count + 2 ? within(powers) : rates;
  }

  function draw() {
    const { lines, title } = metrics[chosen.metric];
    points = encodes
      .map((encode, place) => ({ ...encode, place, mean: lines[place]?.mean, onHull: lines[place]?.onHull }))
      .filter(({ kbps, mean }) => kbps && Number.isFinite(mean))
      .sort((a, b) => a.kbps - b.kbps);
    section.hidden = points.length < 2;
    if (section.hidden) return;

    const [right, bottom] = [chart.clientWidth - MARGIN.right, chart.clientHeight - MARGIN.bottom];
    const span = (values) => padded(Math.min(...values), Math.max(...values));
    const [least, most] = span(points.map((point) => Math.log(point.kbps)));
    const [low, high] = span(points.map((point) => point.mean));
    const x = (kbps) => MARGIN.left + ((Math.log(kbps) - least) / (most - least)) * (right - MARGIN.left);
    const y = (score) => bottom - ((score - low) / (high - low)) * (bottom - MARGIN.top);
    for (const point of points) Object.assign(point, { x: x(point.kbps), y: y(point.mean) });

    svg.replaceChildren();
    const scores = ticks(low, high, bottom / 45);
    for (const score of scores.values) {
      add("path", { class: "grid", d: `M${MARGIN.left} ${y(score)}H${right}` });
      add("text", { x: MARGIN.left - 8, y: y(score) + 4, "text-anchor": "end" }, score.toFixed(scores.decimals));
    }
    for (const kbps of rateTicks(Math.exp(least), Math.exp(most), right / 80)) {
      add("path", { class: "grid", d: `M${x(kbps)} ${MARGIN.top}V${bottom}` });
      add("text", { x: x(kbps), y: bottom + 18, "text-anchor": "middle" }, kbps.toLocaleString("en"));
    }
    add("text", { x: (MARGIN.left + right) / 2, y: bottom + 38, "text-anchor": "middle" }, `mean ${title} over kb/s`);

    const groups = [...new Set(encodes.map((encode) => encode.group))];
    const ladders = groups.map((group) => points.filter((point) => point.group === group)).filter((l) => l.length);
    for (const ladder of ladders) {
      const hull = ladder.filter((point) => point.onHull).map((point) => `${point.x},${point.y}`);
      add("polyline", { class: `hull colour${groups.length > 1 ? ladder[0].colour : 7}`, points: hull.join(" ") });
    }
    for (const { x: cx, y: cy, colour, onHull, place } of points) {
      if (place === chosen.encode) add("circle", { class: `halo colour${colour}`, cx, cy, r: 12 });
      add("circle", { class: `colour${colour} ${onHull === false ? "off" : ""}`, cx, cy, r: 5 });
    }
    const entry = ([{ colour, ladder }]) => element("li", `colour${colour}`, element("i", "dot"), ladder);
    legend.replaceChildren(...ladders.filter(([point]) => point.ladder).map(entry));
  }

  function nearest(event) {
    const [x, y] = pointer(event, chart);
    const distance = (point) => Math.hypot(point.x - x, point.y - y);
    return points.filter((point) => distance(point) < 40).sort((a, b) => distance(a) - distance(b))[0];
  }

  function describe(event) {
    const point = nearest(event);
    tip.hidden = true;
    if (!point) return;
    const detail = [`${point.bitrate} kb/s`, point.kind, point.onHull === false && "off the hull"];
    const row = tipRow(point.place, point.mean.toFixed(metrics[chosen.metric].decimals));
    showTip(chart, [point.x, point.y], row, element("small", "", detail.filter(Boolean).join(" · ")));
  }

  chart.addEventListener("pointermove", describe);
  chart.addEventListener("pointerleave", () => (tip.hidden = true));
  chart.addEventListener("click", (event) => {
    choose({ encode: nearest(event)?.place ?? chosen.encode });
    describe(event);
  });
  redraws.push(draw);
}
