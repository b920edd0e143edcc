// What clicks and zooms on a figure mean.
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
        dash.portdep.run({ go: { date }, show: "explained" });
      } else if (trace.name === "branches") {
        const sameTree = id.panel === "first-map" ? { linkage: "", k: "" } : {};
        unlessDoubled({ view: "map", focus: point.customdata.join("-"), ...sameTree });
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
})();
