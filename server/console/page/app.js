// Fetches the ledger's facts every few seconds, and sends the curator's grants and revocations.
import { chart } from "./chart.js";
import { byId, draw, html, rounded } from "./dom.js";
import * as views from "./views.js";

const REFRESH_MILLISECONDS = 3000;
const form = byId("grant");
// `analyst` is null until chosen, and "" for the curator's own lines.
const state = { dataset: null, analyst: null, before: 0, next: 0, refreshes: 0 };

// The secret leaves the address bar, so that it is in no screenshot or bookmark.
function takeSecret() {
  if (location.hash) sessionStorage.setItem("secret", location.hash.slice(1));
  history.replaceState(null, "", "/");
}

async function call(method, path, parameters = {}) {
  const query = new URLSearchParams(parameters);
  const response = await fetch(method === "GET" ? `/api/${path}?${query}` : `/api/${path}`, {
    method,
    headers: { Authorization: `Bearer ${sessionStorage.getItem("secret")}` },
    body: method === "GET" ? undefined : query,
  }).catch(() => {
    throw new Error("The server cannot be reached. What is shown may be out of date.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function showHealth(problem, label) {
  byId("problem").hidden = !problem;
  byId("problem").textContent = problem ?? "";
  byId("serving").textContent = label;
  byId("serving").className = `pill ${problem ? "failed" : "answered"}`;
}

function choose(change) {
  Object.assign(state, { before: 0 }, change);
  refresh();
}

function showDataset(status, datasets, dataset) {
  const tab = (each) =>
    html("button", { "aria-current": each === dataset, onclick: () => choose({ dataset: each, analyst: null }) }, each.name);
  const names = dataset.grants.map((grant) => grant.analyst);
  draw("datasets", [dataset.name, datasets.map(({ name }) => name)], () => datasets.map(tab));
  draw("figures", dataset, () => views.figures(dataset));
  draw("meaning", dataset, () => views.meaning(dataset));
  draw("grants", [dataset.grants, status.analysts], () =>
    views.grants(dataset, status.analysts, { show: (analyst) => choose({ analyst }), revoke }));
  draw("whose", names, () => [...names.map((name) => new Option(name, name)), new Option("the curator", "")]);
  draw("schema", dataset.schema, () => views.schema(dataset.schema));
  byId("meaning-title").textContent = `What ε = ${dataset.epsilon} means`;
  byId("whose").value = state.analyst;
  document.querySelector("main").hidden = false;
  showChart();
  showPurchase();
}

function showChart() {
  if (state.dataset) byId("chart").replaceChildren(chart(state.dataset, Date.now(), byId("chart").clientWidth));
}

function showPurchase() {
  const counts = views.countsBought(state.dataset, form.percent.value / 100);
  const buys = counts === null ? "" : `That buys about ${rounded(counts, 2)} counts within 1%. `;
  byId("grant-buys").textContent = `${buys}A known name gets the new share, and keeps its spend.`;
}

async function refresh() {
  const turn = ++state.refreshes;
  try {
    const status = await call("GET", "status");
    const datasets = status.datasets.filter(({ version }) => version > 0);
    const dataset = datasets.find(({ name }) => name === state.dataset?.name) ?? datasets[0];
    const analyst = state.analyst ?? dataset.grants[0]?.analyst ?? "";
    const page = await call("GET", "history", { dataset: dataset.name, analyst, before: state.before });
    if (turn !== state.refreshes) return;
    Object.assign(state, { dataset, analyst, next: page.next });
    showHealth(status.problem, status.problem ? "not answering" : `serving on ${status.address}`);
    showDataset(status, datasets, dataset);
    draw("history", page, () => views.history(page.entries));
    byId("newest").disabled = state.before === 0;
    byId("older").disabled = page.next === 0;
  } catch (error) {
    showHealth(error.message, "not connected");
  }
}

async function act(action) {
  const result = byId("grant-result");
  try {
    result.textContent = await action();
    result.className = "";
  } catch (error) {
    result.textContent = error.message;
    result.className = "error";
  }
  refresh();
}

function revoke(analyst) {
  const dataset = state.dataset.name;
  if (!confirm(`Revoke ${analyst} on ${dataset}? What they have spent stays spent.`)) return;
  act(async () => {
    await call("POST", "revoke", { analyst, dataset });
    return `Revoked ${analyst}.`;
  });
}

async function grant() {
  const analyst = form.analyst.value.trim();
  const share = Number((form.percent.value / 100).toPrecision(15));
  const profile = await call("POST", "grant", { analyst, share, dataset: state.dataset.name });
  const file = new Blob([JSON.stringify(profile, null, 2)], { type: "application/json" });
  html("a", { href: URL.createObjectURL(file), download: `${analyst}.json` }).click();
  form.analyst.value = "";
  return `${analyst}.json holds a private key: give it to ${analyst} alone.`;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  act(grant);
});
form.percent.addEventListener("input", showPurchase);
byId("whose").addEventListener("change", (event) => choose({ analyst: event.target.value }));
byId("newest").addEventListener("click", () => choose({}));
byId("older").addEventListener("click", () => choose({ before: state.next }));
addEventListener("resize", showChart);
addEventListener("hashchange", () => {
  takeSecret();
  refresh();
});

takeSecret();
refresh();
setInterval(() => document.hidden || refresh(), REFRESH_MILLISECONDS);
