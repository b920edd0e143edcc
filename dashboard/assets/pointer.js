// What clicks, zooms and dropped files mean.
(() => {
  const dash = (window.dash_clientside = window.dash_clientside || {});
  const go = (changes) => dash.portdep.go(changes);
  const plotOf = (id) => document.querySelector(`[data-panel="${id.panel}"] .js-plotly-plot`);

  // plotly reports the first half of a double-click as a click, so a click on the map waits a moment.
  const DOUBLE_CLICK_MS = 400;
  let press = { time: -Infinity };
  const notePress = ({ target, timeStamp }) => {
    const plot = target.closest?.(".js-plotly-plot");
    const names = plot?.layout?.meta?.names;
    if (!names) return;
    const [bottom, top] = plot.layout.yaxis.range;
    press = { time: timeStamp, isSecond: timeStamp - press.time < DOUBLE_CLICK_MS, wasWhole: bottom - top > names.length - 0.5 };
  };
  document.addEventListener("mousedown", notePress, true);
  const unlessDoubled = (changes) => setTimeout(() => press.isSecond || go(changes), DOUBLE_CLICK_MS);

  dash.portdep = {
    ...dash.portdep,

    clicked() {
      const { triggered, triggered_id: id } = dash.callback_context;
      const point = triggered[0]?.value?.points?.[0];
      if (!point) return;
      dash.set_props(id, { clickData: null }); // Or a second click on the same point would be no change.
      const plot = plotOf(id);
      const trace = plot.data[point.curveNumber];
      if (id.graph === "time") {
        const date = triggered[0].value.points.find((one) => one.customdata)?.customdata;
        if (!date) return;
        go({ date });
        document.querySelector('[data-panel="explained"]').scrollIntoView({ behavior: "smooth", block: "nearest" });
      } else if (trace.name === "branches") {
        unlessDoubled({ view: "map", focus: point.customdata.join("-") });
      } else if (trace.name === "matrix") {
        const [a, b] = [point.y, point.x].map((place) => plot.layout.meta.names[Math.round(place)]);
        if (a !== b) unlessDoubled({ view: "pair", a, b });
      }
    },

    // A double-click on a map that is not zoomed leaves the branch in focus.
    zoomed() {
      const { focus, find } = dash.portdep.current();
      if (press.isSecond && press.wasWhole && (focus || find)) go({ focus: "", find: "" });
      press.wasWhole = false;
    },
  };

  document.addEventListener("click", (event) => {
    const link = event.target.closest("[data-go]");
    const row = event.target.closest("table.pairs tbody tr");
    if (link && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      go(JSON.parse(link.dataset.go));
    } else if (row) {
      go({ view: "pair", a: row.cells[0].textContent, b: row.cells[1].textContent });
    } else if (event.target.id === "theme") {
      go({ theme: document.documentElement.dataset.mantineColorScheme === "dark" ? "light" : "dark" });
    }
  });

  // Dash drops an oversized file without a word, so the size is checked here, before it is read.
  for (const type of ["change", "drop"]) {
    const check = (event) => {
      const zone = event.target.closest?.("[data-upload]");
      const files = [...(event.dataTransfer?.files ?? event.target.files ?? [])];
      const size = files.reduce((total, file) => total + file.size, 0);
      if (!zone || size <= Number(zone.dataset.limit)) return;
      event.stopPropagation();
      event.preventDefault();
      const megabytes = (bytes) => Math.ceil(bytes / 2 ** 20);
      const problem = `That is ${megabytes(size)} MB, and the limit is ${megabytes(zone.dataset.limit)} MB. Compress it with gzip, or name it on the command line.`;
      dash.set_props({ problem: zone.dataset.upload }, { children: problem });
    };
    document.addEventListener(type, check, true);
  }
})();
