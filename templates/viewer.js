// The worst stretches: a wipe between reference and encode, with a map over the encode.
// The view, the map and the wipe stay as they are from one stretch to the next.
{
  const section = document.getElementById("stretches");
  const [entries, figures] = [all("#stretches ol button"), all("#stretches figure")];
  const shown = { stretch: 0, view: 0, map: "" };

  function show(change) {
    Object.assign(shown, change);
    const figure = figures[shown.stretch];
    press(entries, (_, stretch) => stretch === shown.stretch);
    for (const other of figures) other.hidden = other !== figure;
    press(all(".views button", figure), (_, view) => view === shown.view);
    all(".view", figure).forEach((view, place) => (view.hidden = place !== shown.view));
    press(all(".maps button", figure), (button) => button.value === shown.map);
    for (const part of all("[data-map]", figure)) part.hidden = part.dataset.map !== shown.map;
    figure.classList.toggle("mapped", all("[data-map]", figure).some((part) => !part.hidden));
  }

  function wipe(percent) {
    percent = clamp(percent, 0, 100);
    section.style.setProperty("--wipe", `${percent}%`);
    for (const handle of all(".wipe")) handle.setAttribute("aria-valuenow", Math.round(percent));
  }

  entries.forEach((entry, stretch) => {
    const figure = figures[stretch];
    entry.addEventListener("click", () => {
      show({ stretch });
      choose({ encode: +entry.dataset.encode });
    });
    figure.querySelector(".locate").addEventListener("click", () => {
      choose({ encode: +entry.dataset.encode });
      timeline.reveal(+entry.dataset.start, +entry.dataset.end);
    });
    all(".views button", figure).forEach((button, view) => button.addEventListener("click", () => show({ view })));
    for (const button of all(".maps button", figure)) {
      button.addEventListener("click", () => {
        // The first map is shown whole, as half of it might miss the fault.
        if (!shown.map !== !button.value) wipe(button.value ? 0 : 50);
        show({ map: button.value });
      });
    }
  });

  for (const view of all(".view")) {
    onDrag(view, (event) => wipe((100 * pointer(event, view)[0]) / view.clientWidth));
    view.querySelector(".wipe").addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -5, ArrowRight: 5, Home: -100, End: 100 }[event.key];
      if (!step) return;
      event.preventDefault();
      wipe(+event.target.getAttribute("aria-valuenow") + step);
    });
  }

  redraws.push(() => {
    const isChosen = (entry) => +entry.dataset.encode === chosen.encode;
    if (!entries.some(isChosen) || isChosen(entries[shown.stretch])) return;
    show({ stretch: entries.findIndex(isChosen) });
    const [entry, list] = [entries[shown.stretch], section.querySelector("ol")];
    const [own, frame] = [entry, list].map((part) => part.getBoundingClientRect());
    list.scrollBy(own.left - frame.left, own.top - frame.top - (frame.height - own.height) / 2);
  });
}
