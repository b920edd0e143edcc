// Send actions to the server, and show what it says: progress, notices, or that it has stopped.
(() => {
  const dash = (window.dash_clientside = window.dash_clientside || {});
  const IDLE = 2000; // Milliseconds between polls.
  const BUSY = 250;
  const STOPPED = "The dashboard has stopped. Start it again, and this page goes on where it was.";
  let timer;
  let known = null; // The server's boot and revision, as last seen.
  let applied = 0; // The last notice whose settings were taken.
  let kept = null;
  const left = {}; // The last settings of each study that this page has shown.
  let drawn = "";
  let sending = Promise.resolve();

  // The key under which a page of the server's own study will be saved, once it changes something.
  const draft = () => (sessionStorage.draft ??= dash.portdep.newKey());

  function element(tag, text, properties = {}) {
    return Object.assign(document.createElement(tag), { textContent: text }, properties);
  }

  function commandButton(text, command) {
    const button = element("button", text, { className: "button" });
    button.dataset.command = JSON.stringify(command);
    return button;
  }

  function notice({ text, is_problem: isProblem, offer }) {
    const box = element("div", "", { className: isProblem ? "notice problem" : "notice" });
    box.append(element("p", text));
    if (offer) box.append(commandButton(offer[0], { go: offer[1], act: "dismiss" }));
    box.append(commandButton("Close", { act: "dismiss" }));
    return box;
  }

  function progress() {
    const box = element("div", "", { className: "notice busy" });
    box.append(element("p", ""), element("progress", ""), commandButton("Cancel", { act: "cancel" }));
    return box;
  }

  // Boxes are made again only when they change, so that a button keeps its focus.
  function draw(notices, busy) {
    const area = document.getElementById("notices");
    const said = notices.filter(({ text }) => text);
    const state = JSON.stringify([said, Boolean(busy)]);
    if (!area) return;
    if (state !== drawn) area.replaceChildren(...said.map(notice), ...(busy ? [progress()] : []));
    drawn = state;
    if (!busy) return;
    const [label, done, total] = busy;
    area.querySelector(".busy p").textContent = total > 1 ? `${label}: ${done} of ${total}` : label;
    const bar = area.querySelector("progress");
    if (total > 1) bar.value = done / total;
    else bar.removeAttribute("value");
  }

  // Back can lead to before the study was saved. The settings of then were for other data.
  function rejoining(status) {
    const key = history.state?.draft;
    const isSaved = !dash.portdep.current().work && status?.studies.includes(key);
    return isSaved ? { ...left[key], work: key } : {};
  }

  function take(status) {
    const { go, current } = dash.portdep;
    const wasStopped = document.body.classList.contains("stopped");
    if (known?.boot === status.boot && status.revision < known.revision) return; // It was overtaken.
    if (known?.boot !== status.boot) applied = known ? 0 : status.revision;
    document.body.classList.remove("stopped");

    const changes = {};
    if (status.studies.includes(draft())) {
      if (!current().work) changes.work = draft();
      delete sessionStorage.draft;
    }
    Object.assign(changes, rejoining(status));
    for (const { serial, work, go: asked } of status.notices) {
      if (serial > applied && work === (changes.work ?? current().work)) Object.assign(changes, asked);
    }
    applied = status.revision;
    go(changes, { replace: true });

    const hasChanged = known && (known.boot !== status.boot || known.revision !== status.revision);
    if (hasChanged || wasStopped) dash.set_props("revision", { data: Date.now() });
    known = status;
    draw(status.notices, status.busy);
  }

  async function ask(path, options) {
    clearTimeout(timer);
    let status = null;
    try {
      const response = await fetch(path, options);
      if (response.ok) status = await response.json();
      else draw([{ text: `The dashboard refused that (${response.status}). Open the link that it printed.`, is_problem: true }]);
    } catch {
      document.body.classList.add("stopped");
      draw([{ text: STOPPED, is_problem: true }]);
    }
    if (status) take(status);
    clearTimeout(timer);
    timer = setTimeout(() => ask("/status"), status?.busy ? BUSY : IDLE);
  }

  function post(name, given, files, options) {
    const settings = dash.portdep.current();
    const body = new FormData();
    body.set("settings", JSON.stringify(settings));
    body.set("arguments", JSON.stringify(given));
    body.set("work", /^[0-9a-f]{16}$/.test(settings.work) ? settings.work : draft());
    body.set("page", dash.portdep.page);
    for (const file of files) body.append("file", file);
    return [`/act/${name}`, { method: "POST", headers: { "X-Portdep": "1" }, body, ...options }];
  }

  // Actions go one at a time, so that two quick edits arrive in their order.
  const act = (name, given = {}, files = []) => (sending = sending.then(() => ask(...post(name, given, files))));

  async function upload(files, role = "") {
    const limits = document.getElementById("drop").dataset;
    const megabytes = (bytes) => Math.ceil(bytes / 2 ** 20);
    const size = files.reduce((total, file) => total + file.size, 0);
    let problem = "";
    if (size > Number(limits.bytes)) {
      problem = `That is ${megabytes(size)} MB, and the limit is ${megabytes(limits.bytes)} MB. Compress it with gzip, or name it when you start the dashboard.`;
    } else if (files.length > Number(limits.files)) {
      problem = `That is ${files.length} files, and the limit is ${limits.files}.`;
    }
    for (const file of problem ? [] : files) {
      await file.slice(0, 1).arrayBuffer().catch(() => (problem = `${file.name} is a folder, or cannot be opened. Drop the files themselves.`));
    }
    if (problem) act("refuse", { problem });
    else if (files.length) act("add_files", { role }, files);
  }

  dash.portdep = {
    ...dash.portdep,
    act,
    draft,
    upload,

    // The saved study follows the settings. The first call of a page starts the polls.
    keepSettings({ view, theme, ...settings }) {
      const state = JSON.stringify(settings);
      if (kept === null) ask("/status");
      else if (state !== kept && settings.work) act("keep_settings");
      kept = state;
      left[settings.work] = settings;
    },
  };

  addEventListener("popstate", () => dash.portdep.go(rejoining(known), { replace: true }));
  addEventListener("pagehide", () => fetch(...post("leave", {}, [], { keepalive: true })).catch(() => {}));
  addEventListener("pageshow", (event) => event.persisted && dash.set_props("revision", { data: Date.now() }));
})();
