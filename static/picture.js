// Shows the tree as tab/tree/picture.py last saved it, while Python starts, and notes a click on it for Python to honour.
{
  const saved = JSON.parse(localStorage.getItem("tree-picture"));
  const tree = document.getElementById("tree");
  if (saved) {
    // Our own templates made this HTML, and escaped every value.
    Object.assign(tree, { innerHTML: saved.rows, hidden: false, ariaBusy: "true" });
    document.getElementById("tree-note").hidden = true;
    document.getElementById("panes").style.cssText = saved.widths;
    tree.addEventListener("click", ({ target }) => {
      if (tree.ariaBusy !== "true") return;
      const chosen = target.closest("[data-session]");
      for (const row of tree.querySelectorAll("[data-session]")) row.ariaSelected = row === chosen;
      tree.dataset.chosen = chosen?.dataset.at ?? "";
    });
    tree.dataset.groups = saved.groups;
  }
}
