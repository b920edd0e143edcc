// The URL is the only store of settings, so reload, Back and a copied link all work.
(() => {
  const page = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const dash = (window.dash_clientside = window.dash_clientside || {});

  const read = (search, defaults) => {
    const query = new URLSearchParams(search);
    return Object.fromEntries(Object.entries(defaults).map(([name, usual]) => [name, query.get(name) ?? usual]));
  };

  dash.portdep = {
    ...dash.portdep,

    // A changed control rewrites the URL. A changed URL sets the controls.
    synchronise(search, values, defaults) {
      const { triggered, inputs_list: inputs } = dash.callback_context;
      const names = inputs[1].map((input) => input.id.setting);
      if (triggered.length !== 1 || !triggered[0].prop_id.startsWith("{")) {
        const settings = read(search, defaults);
        return [dash.no_update, names.map((name) => settings[name])];
      }
      const name = dash.callback_context.triggered_id.setting;
      const value = String(values[names.indexOf(name)] ?? "");
      const query = new URLSearchParams(search);
      if (value === defaults[name]) query.delete(name);
      else query.set(name, value);
      return [query.size ? `?${query}` : "", names.map(() => dash.no_update)];
    },

    // A panel asks again only when a setting that it needs has changed.
    request(search, needs, last) {
      const request = { page, settings: read(search, needs) };
      return JSON.stringify(request) === JSON.stringify(last) ? dash.no_update : request;
    },
  };
})();
