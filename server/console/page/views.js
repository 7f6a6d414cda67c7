// The parts of the page, each a function of the ledger's public facts.
import { html, percent, plural, rounded, when } from "./dom.js";

const LEVELS_SHOWN = 12;

// How many separate counts, each within 1% of the rows, `share` of the cap buys. Null if the table
// is too small for such a count.
export function countsBought(dataset, share) {
  const price = dataset.one_percent_count;
  return price ? Math.floor(share / price.share) : null;
}

export function figures(dataset) {
  const figure = (title, value, note) =>
    html("div", { class: "card" }, html("h2", {}, title), html("strong", {}, value), html("p", { class: "quiet" }, note));
  const held = dataset.reserved.share;
  const rows = Math.max(dataset.noisy_rows, 0);
  const counts = countsBought(dataset, dataset.remaining.share);
  return [
    figure("Lifetime cap", `ε = ${dataset.epsilon}`, `δ = ${dataset.delta}, over all analysts`),
    figure("Spent", percent(dataset.spent.share),
      `ε = ${rounded(dataset.spent.epsilon)} so far${held > 0 ? `; jobs hold ${percent(held)}` : ""}`),
    figure("Remaining", percent(dataset.remaining.share),
      counts === null ? "of the cap" : `about ${rounded(counts, 2)} counts within 1%`),
    figure("Rows, with noise", `≈ ${rounded(rows)}`,
      `${plural(dataset.schema.fields.length, "column")}, data version ${dataset.version}`),
  ];
}

export function meaning(dataset) {
  const odds = Math.exp(-dataset.epsilon);
  const sure = (1 + dataset.delta * odds) / (1 + odds);
  const counts = countsBought(dataset, dataset.remaining.share);
  const point = (title, ...words) => html("p", {}, html("b", {}, title), " ", ...words);
  return [
    point("For a person.",
      "Suppose that all analysts pool every answer, and start at even odds on whether someone is in the table. ",
      sure > 0.999
        ? "At this ε their guess could be all but certain, so the cap promises little."
        : `Their best guess is right at most ${percent(Math.ceil(sure * 1000) / 1000)} of the time.`),
    point("For analysts.",
      counts === null
        ? "The table is too small, at this ε, for a count within 1% of its rows."
        : `What is left buys about ${rounded(counts, 2)} separate counts, each within 1% of the rows 19 times in 20. ` +
          `Ten times the accuracy costs about ${dataset.delta > 0 ? "a hundred" : "ten"} times as much. A whole histogram costs little more than a few counts.`),
    dataset.delta > 0 && point("Adding up.", "Shares of the cap add up. Their epsilons do not."),
  ].filter(Boolean);
}

function meter(grant) {
  const part = (name, amount) => {
    const bar = html("i", { class: name });
    bar.style.width = `${Math.min(100, (100 * amount.share) / grant.granted.share)}%`;
    return bar;
  };
  const used = (grant.spent.share + grant.reserved.share) / grant.granted.share || 0;
  return html("div", { class: "used" },
    html("span", { class: "meter" }, part("spent", grant.spent), part("held", grant.reserved)),
    html("span", { class: "number" }, percent(used)));
}

function notes(grant, analyst) {
  const lines = grant.jobs.map((job) =>
    `An open ${job.view ? "view" : "job"} has used ${percent(job.used)}, and ends by ${when(job.expires)}.`);
  if (analyst?.renew_soon) lines.push(`The profile expires ${when(analyst.certificate_expires)}.`);
  if (lines.length > 4) lines.splice(0, lines.length - 3, `${plural(grant.jobs.length, "job")} are open.`);
  return lines.map((line) => html("small", { class: "quiet" }, line));
}

export function grants(dataset, analysts, { show, revoke }) {
  if (dataset.grants.length === 0) return [nothing("No one has a share of this dataset yet.")];
  return dataset.grants.map((grant) =>
    html("tr", { class: grant.revoked ? "quiet" : "" },
      html("td", {}, html("button", { class: "link", onclick: () => show(grant.analyst) }, grant.analyst)),
      html("td", { class: "number" }, percent(grant.granted.share)),
      html("td", {}, meter(grant), ...notes(grant, analysts.find(({ name }) => name === grant.analyst))),
      html("td", { class: "number" }, grant.requests.toLocaleString("en")),
      html("td", { class: "number" },
        grant.revoked
          ? html("span", { class: "pill" }, "revoked")
          : html("button", { class: "danger", onclick: () => revoke(grant.analyst) }, "Revoke"))));
}

export function history(entries) {
  if (entries.length === 0) return [nothing("Nothing yet.")];
  return entries.map((entry) =>
    html("tr", {},
      html("td", { class: "quiet time" }, when(entry.time)),
      html("td", {}, entry.call),
      html("td", { class: "text", title: entry.request_id }, html("code", {}, entry.summary)),
      html("td", { class: "number" }, entry.cost.share > 0 ? percent(entry.cost.share) : ""),
      html("td", {}, html("span", { class: `pill ${entry.state}` }, entry.state))));
}

function values({ type, constraints: { enum: levels, minimum, maximum } = {} }) {
  if (levels) {
    const rest = levels.length - LEVELS_SHOWN;
    const chips = levels.slice(0, LEVELS_SHOWN).map((level) => html("span", { class: "chip" }, String(level)));
    return [...chips, rest > 0 && html("span", { class: "quiet" }, ` and ${rest} more`)];
  }
  if (type === "boolean") return ["true or false"];
  if (minimum === undefined && maximum === undefined) return [type === "string" ? "any text" : "unbounded"];
  return [`${minimum ?? "no minimum"} to ${maximum ?? "no maximum"}`];
}

export function schema({ fields }) {
  return fields.map((field) =>
    html("tr", {},
      html("td", {}, html("code", {}, field.name)),
      html("td", {}, field.type),
      html("td", { class: "text" }, ...values(field)),
      html("td", { class: "quiet" }, field.constraints?.required ? "never" : "allowed")));
}

const nothing = (words) => html("tr", {}, html("td", { class: "quiet", colspan: 5 }, words));
