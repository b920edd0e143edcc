// Fit the names and values of each figure on a page to its size and zoom.
(() => {
  if (window.portdepZoom) return;
  window.portdepZoom = true;
  const pixelsPerUnit = (axis) => axis._length / Math.abs(axis.range[1] - axis.range[0]);
  const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

  // The first and last cell whose middle is in view.
  const inView = (axis) => [Math.ceil(Math.min(...axis.range)), Math.floor(Math.max(...axis.range))];

  // A matrix names all of its rows or none, and writes its values as soon as they fit.
  function fitMatrix(plot) {
    const { meta, xaxis, yaxis } = plot._fullLayout;
    const cell = pixelsPerUnit(yaxis);
    const named = cell >= meta.namePixels;
    const changes = {};
    for (const name of Object.keys(plot.layout).filter((key) => plot.layout[key]?.labelalias)) {
      const axis = plot.layout[name];
      if (axis.showticklabels === named && (!named || axis.tickmode === "linear")) continue;
      changes[`${name}.showticklabels`] = named;
      changes[`${name}.tickmode`] = named ? "linear" : "auto";
      if (named) changes[`${name}.dtick`] = 1;
    }
    // A group's name stays beside the part of it that is in view.
    const [[left, right], [top, bottom]] = [xaxis, yaxis].map(inView);
    meta.namedRows.forEach(([first, last], label) => {
      const middle = (Math.max(first, top) + Math.min(last, bottom)) / 2;
      const shows = first <= bottom && last >= top;
      if (shows && plot.layout.annotations[label].y !== middle) changes[`annotations[${label}].y`] = middle;
    });
    if (Object.keys(changes).length) return Plotly.relayout(plot, changes);

    // plotly would write every cell, in view or not, so the values are a trace of their own.
    for (const trace of plot._fullData.filter((one) => one.name === "matrix")) {
      const values = { x: [], y: [], text: [] };
      for (let row = top; cell >= meta.valuePixels && row <= bottom; row++) {
        for (let column = left; column <= right; column++) {
          const value = trace.z[row / (trace.dy ?? 1)]?.[column / (trace.dx ?? 1)] * (trace.meta?.unit ?? 1);
          if (!Number.isFinite(value) || row === column) continue;
          values.x.push(column);
          values.y.push(row);
          values.text.push(value.toFixed(2).replace("-0.00", "0.00").replace("-", "−"));
        }
      }
      const place = plot.data.findIndex((one) => one.name === "values" && (one.xaxis ?? "x") === trace.xaxis);
      const redrawn = show(plot, place, values);
      if (redrawn) return redrawn;
    }
  }

  // A network has sets of names for plots of growing size. The fullest that fits is shown.
  function fitNetwork(plot) {
    const { meta, xaxis, yaxis } = plot._fullLayout;
    const scale = [xaxis, yaxis].map(pixelsPerUnit);
    const fitting = meta.nameSets.filter((set) => set.scale.every((least, way) => least <= scale[way] + 1));
    const { nodes = [], shifts } = fitting.sort((a, b) => a.nodes.length - b.nodes.length).at(-1) ?? {};
    const [x, y] = [0, 1].map((way) => nodes.map((node, at) => meta.places[node][way] + shifts[at][way] / scale[way]));
    return show(plot, plot.data.length - 1, { x, y, text: nodes.map((node) => meta.texts[node]) });
  }

  function show(plot, place, { x, y, text }) {
    const trace = plot.data[place];
    if (same([trace.x, trace.y, trace.text], [x, y, text])) return;
    return Plotly.restyle(plot, { x: [x], y: [y], text: [text] }, place);
  }

  // In a plot that is narrower than they were placed for, names of groups give way to those above.
  function thinGroupNames(plot) {
    let bottom = -Infinity;
    for (const label of plot.querySelectorAll(".annotation:has(.annotation-arrow-g)")) {
      const box = label.querySelector("text").getBoundingClientRect();
      const isClear = box.top >= bottom - 1;
      label.style.visibility = isClear ? "" : "hidden";
      if (isClear) bottom = box.bottom;
    }
  }

  // Each change draws the plot again, which leads back here until nothing is left to change.
  function fit(plot) {
    const meta = plot._fullLayout?.meta;
    if (meta?.nameSets) fitNetwork(plot);
    if (meta?.namePixels) fitMatrix(plot) || thinGroupNames(plot);
  }

  // A zoom shows a square of whole cells. A drag over the tree chooses the rows and columns alike.
  function snap(plot, change) {
    const { meta, xaxis, yaxis } = plot._fullLayout;
    if (!meta?.namePixels || !Object.keys(change).some((key) => key.endsWith(".range[0]"))) return;
    const rows = "yaxis.range[0]" in change ? [change["yaxis.range[0]"], change["yaxis.range[1]"]] : yaxis.range;
    const size = Math.min(Math.max(Math.round(rows[0] - rows[1]), 2), meta.names.length);
    if (!plot.pressedTree && size * meta.namePixels > yaxis._length) return; // No part of a cell would show.
    const edge = (start) => Math.min(Math.max(Math.round(start + 0.5), 0), meta.names.length - size) - 0.5;
    const top = edge(rows[1]);
    const left = plot.pressedTree ? top : edge(xaxis.range[0]);
    Plotly.relayout(plot, { "xaxis.range": [left, left + size], "yaxis.range": [top + size, top] });
  }

  function watch() {
    for (const plot of document.querySelectorAll(".js-plotly-plot")) {
      if (!plot.on || plot._ev.listeners("plotly_afterplot").includes(plot.refit)) continue;
      let frame;
      plot.refit = () => {
        cancelAnimationFrame(frame);
        frame = requestAnimationFrame(() => fit(plot));
      };
      plot.on("plotly_afterplot", plot.refit);
      plot.on("plotly_relayout", (change) => {
        snap(plot, change);
        plot.refit();
      });
      plot.refit();
    }
  }

  const notePress = ({ target }) => {
    const plot = target.closest?.(".js-plotly-plot");
    const axis = target.dataset?.subplot?.match(/^x(\d)/)?.[1];
    if (plot) plot.pressedTree = Boolean(plot._fullLayout[`xaxis${axis}`]?.fixedrange);
  };
  document.addEventListener("mousedown", notePress, true);
  new MutationObserver(watch).observe(document.documentElement, { childList: true, subtree: true });
  watch();
})();
