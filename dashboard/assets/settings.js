// The URL holds the view, the study's key and the settings, so reload, Back and a bookmark all work.
(() => {
  const dash = (window.dash_clientside = window.dash_clientside || {});
  const newKey = () => [...crypto.getRandomValues(new Uint8Array(8))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  const page = newKey();
  const BETWEEN_NAMES = "|";
  // Settings that make no sense once another has changed.
  const OF_A_PERIOD = ["focus", "date", "split"];
  const RESETS = {
    ...Object.fromEntries(["measure", "linkage", "market", "k", "find"].map((name) => [name, ["focus"]])),
    start: OF_A_PERIOD,
    end: OF_A_PERIOD,
    frequency: [...OF_A_PERIOD, "window"],
    view: ["file"],
  };
  let usual = {};
  let asked = null;
  let serial = 0; // Counts the changes, so that the server can tell a late request from a new one.

  const current = () => {
    const query = new URLSearchParams(location.search);
    return Object.fromEntries(Object.entries(usual).map(([name, value]) => [name, query.get(name) ?? value]));
  };
  const text = (value) => (Array.isArray(value) ? value.join(BETWEEN_NAMES) : String(value ?? ""));

  function go(changes, { replace = false } = {}) {
    const before = current();
    const changed = Object.keys(changes).filter((name) => changes[name] !== before[name]);
    if (!changed.length) return;
    const resets = changed.flatMap((name) => RESETS[name] ?? []).map((name) => [name, ""]);
    const after = { ...before, ...Object.fromEntries(resets), ...changes };
    // The view is always named, since the bare address means the latest study.
    const named = Object.entries(after).filter(([name, value]) => value !== usual[name] || name === "view");
    // An entry that is left before its study is saved remembers which study that will be.
    if (!replace && !before.work) history.replaceState({ draft: dash.portdep.draft() }, "");
    history[replace ? "replaceState" : "pushState"](null, "", `?${new URLSearchParams(named)}`);
    dispatchEvent(new PopStateEvent("popstate"));
    if (changed.includes("view")) scrollTo(0, 0);
  }

  function markLinks(settings) {
    for (const link of document.querySelectorAll("nav a, .presets a")) {
      const isHere = Object.entries(JSON.parse(link.dataset.command).go).every(([name, value]) => settings[name] === value);
      link.ariaCurrent = isHere ? "page" : null;
    }
  }

  window.dashMantineFunctions = {
    // MS comes before MSFT, and MSFT before AMS, so Enter takes what was typed.
    exactFirst({ options, search }) {
      const typed = search.trim().toLowerCase();
      const rank = ({ label }) => (label.toLowerCase() === typed ? -1 : Number(!label.toLowerCase().startsWith(typed)));
      const found = options.filter(({ label }) => label.toLowerCase().includes(typed));
      return found.sort((one, other) => rank(one) - rank(other)).slice(0, 50);
    },
  };

  dash.portdep = {
    ...dash.portdep,
    go,
    current,
    newKey,
    page,

    // The view is built again only when it is another view.
    frame(_, last, defaults) {
      usual = defaults;
      const settings = current();
      const dark = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
      document.body.classList.toggle("focused", Boolean(settings.focus || settings.find));
      markLinks(settings);
      dash.portdep.keepSettings(settings);
      const theme = ["light", "dark"].includes(settings.theme) ? settings.theme : dark;
      return [last?.settings.view === settings.view ? dash.no_update : { settings }, theme];
    },

    showSettings(_, view, values, defaults) {
      usual = defaults;
      const settings = current();
      dash.callback_context.states_list[0].forEach(({ id }, place) => {
        const wanted = settings[id.setting];
        const value = Array.isArray(values[place]) ? wanted.split(BETWEEN_NAMES).filter(Boolean) : wanted;
        if (text(values[place]) !== wanted) dash.set_props(id, { value });
      });
    },

    takeSetting(_, defaults) {
      usual = defaults;
      const { triggered, triggered_id: id } = dash.callback_context;
      if (triggered.length === 1 && id?.setting) go({ [id.setting]: text(triggered[0].value).trim() });
    },

    takeDate() {
      const { triggered, triggered_id: id } = dash.callback_context;
      if (triggered.length !== 1 || !triggered[0].value) return;
      dash.set_props({ popover: id.calendar }, { opened: false });
      dash.set_props(id, { value: null });
      go({ [id.calendar]: triggered[0].value });
    },

    fill(fills) {
      for (const [id, properties] of fills.flat()) dash.set_props(id, properties);
      markLinks(current());
      return dash.no_update;
    },

    // The page asks when the URL or the study changes. Until the server has answered for a
    // panel, its content is marked as stale. Only those that read what changed get new content.
    request(_, revision, last, defaults) {
      usual = defaults;
      const state = `${location.search} ${revision}`;
      if (state !== asked) [asked, serial] = [state, serial + 1];
      if (serial === last?.serial) return dash.no_update;
      for (const card of last ? document.querySelectorAll(".panel") : []) {
        dash.set_props({ panel: card.dataset.panel, part: "card" }, { className: "panel running" });
      }
      return { page, serial, settings: current() };
    },
  };
})();
