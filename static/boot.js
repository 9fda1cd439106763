// Starts PyScript, which runs start.py. Imports are dynamic so that a file which fails to load is reported too.
window.pageErrors = [];

function report(cause) {
  console.error(cause);
  window.pageErrors.push(String(cause));
  const root = document.documentElement.dataset;
  if (root.state !== "starting" && root.state !== "failed") return;
  root.state = "failed";
  const textContent = `Runtree could not start.\n${window.pageErrors.join("\n")}`;
  Object.assign(document.getElementById("failure"), { textContent, hidden: false });
}

addEventListener("error", (event) => report(event.error ?? event.message));
addEventListener("unhandledrejection", (event) => report(event.reason));
addEventListener("securitypolicyviolation", (event) =>
  report(`${event.violatedDirective} blocked ${event.blockedURI}`),
);

const plugins = ["codemirror", "deprecations-manager", "donkey", "error", "py-editor", "py-game", "py-terminal"];
const config = { interpreter: "./interpreter.js", packages_cache: "never", plugins: plugins.map((name) => `!${name}`) };
const add = (tag, properties) => document.head.append(Object.assign(document.createElement(tag), properties));
// PyScript loads plugins for MicroPython too, unless that has a configuration of its own.
for (const tag of ["py-config", "mpy-config"]) add(tag, { textContent: JSON.stringify(config) });
add("script", { type: "py", src: "start.py" });

for (const early of ["./fetching.js", "./interpreter.js"]) import(early).catch(report);
const page = import("./page.js");
import("./vendor/pyscript/core.js").then(({ hooks }) => {
  // PyScript compiles this hook with `Function`, which an extension's policy forbids. Only its own workers need it.
  hooks.worker.onBeforeRunAsync.clear();
  hooks.main.onReady.add(async ({ io }) => {
    io.stderr = report;
    window.bridge = (await page).bridge;
  });
});
