// What links, buttons, forms and dropped files do. Each names its command in a data attribute.
(() => {
  const portdep = () => window.dash_clientside.portdep;

  function chooseFiles(role) {
    const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
    input.addEventListener("change", () => portdep().upload([...input.files], role));
    input.click();
  }

  // The panel may belong to a view that is still being built.
  function show(name, tries = 40) {
    const panel = document.querySelector(`[data-panel="${name}"]`);
    if (panel) panel.scrollIntoView({ block: "start" });
    else if (tries) setTimeout(show, 50, name, tries - 1);
  }

  function run(command, fields = {}) {
    if (command.ask && !confirm(command.ask)) return;
    if ("choose" in command) chooseFiles(command.choose);
    if (command.act) portdep().act(command.act, { ...command.with, ...fields });
    if (command.go) portdep().go(command.go);
    if (command.show) show(command.show);
  }

  // What a stale panel offers belongs to other settings. The lines about the study always stand.
  const isStale = (target) => target.closest('.panel:not(.ready, [data-panel="context"], [data-panel="weights"]) .content');

  document.addEventListener("click", (event) => {
    const { target } = event;
    const row = target.closest(".ag-row");
    const source = target.closest("[data-command]") ?? row?.querySelector("a[data-command]");
    if (isStale(target) && (source || target.closest("a"))) {
      event.preventDefault();
    } else if (source?.href && (event.ctrlKey || event.metaKey)) {
      source.search = new URLSearchParams({ ...portdep().current(), ...JSON.parse(source.dataset.command).go });
    } else if (source) {
      event.preventDefault();
      run(JSON.parse(source.dataset.command));
    } else if (target.id === "theme") {
      portdep().go({ theme: document.documentElement.dataset.mantineColorScheme === "dark" ? "light" : "dark" });
    }
  });

  document.addEventListener("submit", (event) => {
    event.preventDefault();
    run(JSON.parse(event.target.dataset.submit), Object.fromEntries(new FormData(event.target)));
  });

  const hasFiles = (event) => event.dataTransfer?.types.includes("Files");
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  document.addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dropping"));
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.remove("dropping");
    portdep().upload([...event.dataTransfer.files]);
  });

  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.portdep = { ...window.dash_clientside.portdep, run };
})();
