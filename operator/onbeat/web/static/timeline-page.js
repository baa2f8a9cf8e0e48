// All jobs of the namespace, those in trouble first.

import { call } from "./api.js";
import { charts } from "./charts.js";
import { h } from "./dom.js";
import { number } from "./format.js";
import { PAGE, badge, bar, card, choices, distance, empty, end, jobLink, notice } from "./parts.js";
import { changed } from "./route.js";
import { axis, legend, rangeChoices, span, strip } from "./strip.js";

export async function timelinePage({ query }, pulse) {
  const { search = "", only = "all" } = query;
  const [shown, offset] = [span(), Number(query.offset ?? 0)];
  const jobs = await call("timeline", { ...shown.request, search: search.trim().toLowerCase(), only, offset, limit: PAGE });
  const filters = { all: ["All", pulse.jobs], failing: ["Failing", pulse.failing], active: ["Active", pulse.active], suspended: ["Suspended", pulse.suspended] };
  const oninput = (event) => location.replace(changed({ search: event.target.value, offset: "" }));
  return ["Timeline", pulse.troubles.map(troubled), charts(), card(
    bar(
      h("input", { type: "search", id: "search", value: search, placeholder: "Find a job  /", "aria-label": "Find a job", oninput }),
      choices("Which jobs", "only", only,
        Object.entries(filters).map(([value, [name, count]]) => [value, `${name} ${number(count)}`]), { offset: "" }),
      end(rangeChoices(shown))),
    jobs.length ? rows(jobs, shown) : empty("No job matches."),
    bar(legend(), pages(offset, jobs)))];
}

// The store, which orders the rows, knows nothing of these. So they are named here, whichever page they are on.
const troubled = ({ trouble, count, jobs }) =>
  notice("bad", h("strong", null, trouble), ": ",
    jobs.map((name, index) => [index > 0 && ", ", h("a", { href: `#/jobs/${name}` }, name)]),
    count > jobs.length && ` and ${number(count - jobs.length)} more`);

export function state(job) {
  if (job.deleted) return badge("Deleted", "quiet");
  const [trouble] = Object.keys(job.troubles);
  if (trouble) return badge(trouble, "bad");
  if (["Failed", "Lost"].includes(job.lastPhase)) return badge(job.lastPhase);
  if (job.dead) return badge(`${number(job.dead)} dead`, "bad");
  if (job.suspendedUntil) return badge("Suspended", "quiet");
  if (job.unfinished) return badge(`${number(job.unfinished)} active`, "busy");
  return job.lastPhase ? badge(job.lastPhase) : badge("No run yet", "quiet");
}

const rows = (jobs, shown) =>
  h("table", { class: "timeline" },
    h("thead", null, h("tr", null, ["Job", "State", axis(shown), "Next"].map((name) => h("th", { scope: "col" }, name)))),
    h("tbody", null, jobs.map((job) => h("tr", { "data-key": job.name },
      h("td", null, jobLink(job.name, true),
        h("code", { class: "clipped", title: job.words }, job.schedules.join(", ") || "after other jobs")),
      h("td", null, state(job)),
      h("td", null, strip(job, shown)),
      h("td", { class: "faint" }, job.suspendedUntil && !job.coming.length ? "suspended" : distance(job.coming[0]))))));

function pages(offset, jobs) {
  const [last, all] = [offset + jobs.length, jobs[0]?.matches ?? 0];
  const link = (to, text) => h("a", { class: "button", href: changed({ offset: to }), "data-key": text }, text);
  return end(
    all > PAGE && h("span", { class: "faint number" }, `${number(offset + 1)}–${number(last)} of ${number(all)}`),
    offset > 0 && link(Math.max(offset - PAGE, 0), "Previous"),
    last < all && link(last, "Next"));
}
