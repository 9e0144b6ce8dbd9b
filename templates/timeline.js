// Scores over time. Places along it are seconds, or frames if some encode has no frame rate.
const timeline = (() => {
  const section = document.getElementById("timeline");
  const [chart, overview, brush, cursor, tip, pane, select, output] =
    [".chart", ".overview", ".brush", ".cursor", ".tip", ".window", "select", "output"].map((s) => section.querySelector(s));
  const MARGIN = { left: 46, right: 4, top: 6, bottom: 26 };
  const NONE = 0xffff;
  const TIME_STEPS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200];
  const TIP_ROWS = 8;

  /** The number of items from the start for which `isBefore` holds. */
  function countBefore(items, isBefore) {
    let [low, high] = [0, items.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      [low, high] = isBefore(items[middle]) ? [middle + 1, high] : [low, middle];
    }
    return low;
  }

  function placeOf(encode, frame) {
    if (!clocks) return frame;
    const clock = clocks[encode];
    const next = clamp(countBefore(clock, ([listed]) => listed <= frame), 1, clock.length - 1);
    const [[from, start], [to, end]] = [clock[next - 1], clock[next]];
    return start + ((frame - from) * (end - start)) / (to - from);
  }

  function label(place, decimals = 3) {
    if (!clocks) return Math.round(place).toLocaleString("en");
    const clock = new Date(Math.floor(place * 1000 + 1e-3)).toISOString().slice(14, decimals ? 20 + decimals : 19);
    return place >= 3600 ? `${Math.floor(place / 3600)}:${clock}` : clock;
  }

  /** The chosen metric's lines, decoded at their first use. */
  function lines() {
    const metric = metrics[chosen.metric];
    const [low, high] = metric.span;
    const decode = (text) => {
      const bytes = atob(text);
      return new Float32Array(bytes.length / 2).map((_, i) => {
        const code = bytes.charCodeAt(2 * i) | (bytes.charCodeAt(2 * i + 1) << 8);
        return code === NONE ? NaN : low + (code / (NONE - 1)) * (high - low);
      });
    };
    metric.decoded ??= metric.lines.flatMap((line, encode) => {
      if (!line) return [];
      const means = decode(line.means);
      const places = new Float64Array(means.length).map((_, i) => placeOf(encode, line.first + i * line.step));
      const worst = line.worst ? decode(line.worst) : means;
      return { ...line, encode, places, means, worst, isPooled: Boolean(line.worst) };
    });
    return metric.decoded;
  }

  const whole = [Infinity, -Infinity];
  for (const metric of metrics) {
    metric.lines.forEach((line, encode) => {
      if (!line) return;
      whole[0] = Math.min(whole[0], placeOf(encode, line.first));
      whole[1] = Math.max(whole[1], placeOf(encode, line.end));
    });
  }
  let view = [...whole];

  /** A line from `start` to `end` as at most `count` points, each with its mean and worst score. */
  function thinned({ places, means, worst }, [start, end], count) {
    const worse = metrics[chosen.metric].sign < 0 ? Math.max : Math.min;
    const first = Math.max(countBefore(places, (place) => place <= start) - 1, 0);
    const last = Math.min(countBefore(places, (place) => place < end), places.length - 1);
    const points = [];
    let point;
    for (let i = first; i <= last; i++) {
      if (Number.isNaN(means[i])) continue;
      const column = Math.floor(((places[i] - start) / (end - start)) * count);
      if (point?.column !== column) points.push((point = { column, place: places[i], mean: 0, count: 0, worst: worst[i] }));
      point.mean += (means[i] - point.mean) / ++point.count;
      point.worst = worse(point.worst, worst[i]);
    }
    return points;
  }

  function prepare(canvas) {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = Object.assign(canvas.getContext("2d"), { lineJoin: "round" });
    pen.scale(devicePixelRatio, devicePixelRatio);
    return { pen, width, height };
  }

  const style = getComputedStyle(section);
  const colour = (name) => style.getPropertyValue(`--${name}`);
  const between = ([low, high], [from, to]) => (value) => from + ((value - low) / (high - low)) * (to - from);
  const across = () => [MARGIN.left, chart.clientWidth - MARGIN.right];

  function extent(scores) {
    const [low, high] = scores.reduce(([a, b], score) => [Math.min(a, score), Math.max(b, score)], [Infinity, -Infinity]);
    return low <= high ? padded(low, high) : [0, 1];
  }

  /** The line of the means. For the chosen encode, a band reaches from it to the worst scores. */
  function stroke(pen, encode, points, x, y) {
    const isChosen = encode === chosen.encode;
    pen.strokeStyle = pen.fillStyle = colour(`colour${encodes[encode].colour}`);
    const path = new Path2D();
    for (const point of points) path.lineTo(x(point.place), y(point.mean));
    if (points.length === 1) path.arc(x(points[0].place), y(points[0].mean), 2, 0, 7);
    pen.globalAlpha = isChosen ? 1 : encodes.length > 8 ? 0.22 : 0.55;
    pen.lineWidth = isChosen ? 2 : 1;
    pen.stroke(path);
    if (isChosen) {
      for (const point of [...points].reverse()) path.lineTo(x(point.place), y(point.worst));
      pen.globalAlpha = 0.3;
      pen.fill(path);
    }
    pen.globalAlpha = 1;
  }

  function drawAxes(pen, scores, x, y, bottom) {
    const [left, right] = across();
    Object.assign(pen, { font: `12px ${style.fontFamily}`, textAlign: "right" });
    const { values, decimals } = ticks(...scores, bottom / 45);
    for (const score of values) {
      pen.fillStyle = colour("rule");
      pen.fillRect(left, Math.round(y(score)), right - left, 1);
      pen.fillStyle = colour("quiet");
      pen.fillText(score.toFixed(decimals), left - 8, y(score) + 4);
    }
    const count = (right - left) / 90;
    const step = clocks && TIME_STEPS.find((step) => step * count >= view[1] - view[0]);
    const places = step ? multiples(...view, step) : ticks(...view, count).values.filter(Number.isInteger);
    pen.textAlign = "center";
    for (const place of places.filter((place) => x(place) < right - 20)) {
      pen.fillRect(Math.round(x(place)), bottom, 1, 4);
      pen.fillText(label(place, step < 0.1 ? 2 : step < 1 ? 1 : 0), x(place), bottom + 19);
    }
  }

  function drawChart() {
    const { pen, height } = prepare(chart.querySelector("canvas"));
    const [[left, right], bottom] = [across(), height - MARGIN.bottom];
    const isChosen = (line) => line.encode === chosen.encode;
    const shown = lines()
      .map((line) => ({ encode: line.encode, points: thinned(line, view, (right - left) / (isChosen(line) ? 2 : 4)) }))
      .sort((a, b) => isChosen(a) - isChosen(b));
    const scores = extent(shown.flatMap((line) => line.points.flatMap((p) => (isChosen(line) ? [p.mean, p.worst] : p.mean))));
    const [x, y] = [between(view, [left, right]), between(scores, [bottom, MARGIN.top])];
    drawAxes(pen, scores, x, y, bottom);

    pen.rect(left, 0, right - left, bottom);
    pen.clip();
    pen.fillStyle = colour("bad");
    for (const { dataset } of all(`#stretches [data-encode="${chosen.encode}"]`)) {
      const [start, end] = [dataset.start, dataset.end - 1].map((frame) => x(placeOf(chosen.encode, +frame)));
      pen.globalAlpha = 0.1;
      pen.fillRect(start - 2, 0, end - start + 4, bottom);
      pen.globalAlpha = 1;
      pen.fillRect(start - 2, bottom - 3, end - start + 4, 3);
    }
    for (const { encode, points } of shown) stroke(pen, encode, points, x, y);

    const share = between(whole, [0, 100]);
    Object.assign(pane.style, { left: `${share(view[0])}%`, right: `${100 - share(view[1])}%` });
    const pooled = lines().find((line) => isChosen(line) && line.isPooled);
    const grain = pooled ? `, in points of ${pooled.step} frames with their worst score shaded` : "";
    output.value = `${clocks ? "" : "Frames "}${label(view[0])} to ${label(view[1])}${grain}`;
  }

  function drawOverview() {
    const { pen, width, height } = prepare(overview.querySelector("canvas"));
    for (const line of lines().filter((line) => line.encode === chosen.encode)) {
      const points = thinned(line, whole, width / 3);
      const scores = extent(points.flatMap((point) => [point.mean, point.worst]));
      stroke(pen, line.encode, points, between(whole, [0, width]), between(scores, [height - 3, 3]));
    }
  }

  /** Shows `length` about `centre`, but no less than a few points and no more than the whole. */
  function show(centre, length) {
    const most = whole[1] - whole[0];
    const least = (most * 8) / Math.max(8, ...lines().map((line) => line.places.length));
    length = clamp(length, least, most);
    const start = clamp(centre - length / 2, whole[0], whole[1] - length);
    view = [start, start + length];
    tip.hidden = cursor.hidden = true;
    drawChart();
  }

  const xOf = (event) => clamp(pointer(event, chart)[0], ...across());
  const placeAt = (x) => between(across(), view)(x);

  /** Lists the scores at the pointer: those nearest the chosen encode's, if there are many. */
  function describe(event) {
    const { decimals } = metrics[chosen.metric];
    const place = placeAt(xOf(event));
    const found = lines().flatMap((line) => {
      const next = countBefore(line.places, (own) => own <= place);
      const i = line.places[next] - place < place - line.places[next - 1] ? next : next - 1;
      const isWithin = i >= 0 && place <= placeOf(line.encode, line.end) && !Number.isNaN(line.means[i]);
      return isWithin ? { line, i, score: line.means[i] } : [];
    });
    const own = found.find(({ line }) => line.encode === chosen.encode) ?? found[0];
    tip.hidden = cursor.hidden = !own;
    if (!own) return;

    const { line, i } = own;
    const frame = line.first + i * line.step;
    const frames = line.isPooled
      ? `frames ${frame}–${Math.min(frame + line.step, line.end) - 1}, worst ${line.worst[i].toFixed(decimals)}`
      : `frame ${frame}`;
    const rows = found
      .sort((a, b) => (b === own) - (a === own) || Math.abs(a.score - own.score) - Math.abs(b.score - own.score))
      .slice(0, TIP_ROWS)
      .sort((a, b) => b.score - a.score)
      .map(({ line, score }) => tipRow(line.encode, score.toFixed(decimals)));
    const x = clamp(between(view, across())(line.places[i]), ...across());
    cursor.style.left = `${x}px`;
    const heading = element("small", "", clocks ? `${label(line.places[i])} · ${frames}` : frames);
    showTip(chart, [x, pointer(event, chart)[1]], heading, ...rows);
  }

  let anchor;
  onDrag(
    chart,
    (event) => {
      anchor ??= xOf(event);
      brush.hidden = false;
      Object.assign(brush.style, { left: `${Math.min(anchor, xOf(event))}px`, width: `${Math.abs(anchor - xOf(event))}px` });
    },
    (event) => {
      const [from, to] = [anchor, xOf(event)].map(placeAt);
      if (event.type === "pointerup") {
        if (Math.abs(anchor - xOf(event)) > 6) show((from + to) / 2, Math.abs(to - from));
        else describe(event);
      }
      [anchor, brush.hidden] = [undefined, true];
    },
  );
  chart.addEventListener("pointermove", describe);
  // A finger leaves as soon as it has tapped.
  chart.addEventListener("pointerleave", (event) => event.pointerType === "touch" || (tip.hidden = cursor.hidden = true));
  chart.addEventListener("dblclick", () => show(0, Infinity));
  // Browsers report a pinch on a touchpad as the wheel with Ctrl.
  chart.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    const [place, factor] = [placeAt(xOf(event)), 2 ** clamp(event.deltaY / 50, -1, 1)];
    show(place + ((view[0] + view[1]) / 2 - place) * factor, (view[1] - view[0]) * factor);
  }, { passive: false });
  onDrag(overview, (event) => show(between([0, overview.clientWidth], whole)(pointer(event, overview)[0]), view[1] - view[0]));
  for (const button of all("[data-zoom]", section)) {
    button.addEventListener("click", () => show((view[0] + view[1]) / 2, (view[1] - view[0]) * button.dataset.zoom));
  }
  select.addEventListener("change", () => choose({ encode: select.selectedIndex }));

  redraws.push(() => {
    section.hidden = false;
    select.selectedIndex = chosen.encode;
    drawChart();
    drawOverview();
  });

  return {
    /** Zooms to some frames of the chosen encode, with as much again on each side. */
    reveal(start, end) {
      const [from, to] = [start, end].map((frame) => placeOf(chosen.encode, frame));
      show((from + to) / 2, 3 * (to - from));
      section.scrollIntoView({ behavior: "smooth", block: "nearest" });
    },
  };
})();
