// What the grids call: their links and buttons, their search boxes, and an edit of a weight.
(() => {
  const element = (tag, { data }, text, properties) =>
    React.createElement(tag, { "data-command": data.command, tabIndex: -1, ...properties }, text);

  window.dashAgGridComponentFunctions = {
    RowLink: (cell) => element("a", cell, cell.valueFormatted, { href: `?${new URLSearchParams(JSON.parse(cell.data.command).go)}` }),
    TryButton: (cell) => element("button", cell, "Try", { className: "button small", "aria-label": `Try ${cell.data.cells[0]}` }),
  };

  window.dashAgGridFunctions = {
    leaveGrid: () => false,
    percent(value) {
      if (typeof value !== "number") return value; // It is being typed.
      return value ? value.toFixed(2).replace("-", "−") : "–";
    },
    setWeight({ data, newValue }) {
      const weight = String(newValue ?? "");
      if (weight !== String(data.weight)) window.dash_clientside.portdep.act("set_weight", { asset: data.asset, weight });
    },
  };

  document.addEventListener("input", ({ target }) => {
    if (target.dataset.filters) dash_ag_grid.getApi(target.dataset.filters).setGridOption("quickFilterText", target.value);
  });

  // Enter on any cell of a row does what the row offers.
  document.addEventListener("keydown", ({ key, target }) => {
    const row = target.closest?.(".ag-row");
    if (key !== "Enter" || !row) return;
    row.closest(".table").querySelector(`[row-index="${row.getAttribute("row-index")}"] [data-command]`)?.click();
  });
})();
