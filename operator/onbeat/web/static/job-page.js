// One job: its state, and each run or reason why a slot had none.

import { runButton } from "./actions.js";
import { call } from "./api.js";
import { h } from "./dom.js";
import { now, number, seconds } from "./format.js";
import {
  PAGE, badge, bar, card, choices, distance, empty, end, facts, moment, notice, pager, runLink, table, took, why,
} from "./parts.js";
import { axis, rangeChoices, span, strip } from "./strip.js";
import { state } from "./timeline-page.js";

export async function jobPage({ name, query }) {
  const [shown, only] = [span(), query.only ?? "all"];
  const [job, [drawn], runs] = await Promise.all([
    call("job", { job: name, now: now() }),
    call("timeline", { ...shown.request, search: name, limit: 1 }),
    call("runs", { job: name, only, before: query.before, limit: PAGE + 1 }),
  ]);
  return [name,
    bar(h("h1", null, name), state(job), h("span", { class: "faint" }, job.words), end(!job.deleted && runButton(name))),
    Object.entries(job.troubles).map(([trouble, message]) => notice("bad", h("strong", null, trouble), `: ${message}`)),
    card(summary(job), drawn?.name === name && h("div", { class: "padded" },
      bar(end(rangeChoices(shown))), axis(shown), strip(drawn, shown))),
    card(
      bar(h("h2", null, "Runs"), end(choices("Which runs", "only", only,
        [["all", "All"], ["unfinished", "Unfinished"], ["dead", "Dead letters"]], { before: "" }))),
      runs.length ? runTable(runs.slice(0, PAGE)) : empty("No runs here."),
      pager(runs, "before", "Newest", "Older"))];
}

function summary(job) {
  const forever = job.suspendedUntil && seconds(job.suspendedUntil) > now() + 100 * 365 * 86400;
  const totals = Object.entries(job.totals).filter(([, count]) => count);
  return facts({
    Schedule: job.schedules.length && h("code", null, job.schedules.join(", ")),
    "Time zone": job.timeZone,
    Suspended: forever ? "with no end" : job.suspendedUntil && ["until ", moment(job.suspendedUntil)],
    Next: distance(job.coming[0]),
    "Last success": job.lastSuccessfulTime ? distance(seconds(job.lastSuccessfulTime)) : "never",
    Concurrency: job.concurrency === "Allow" ? "Allow" : `${job.concurrency} at ${job.concurrencyLimit}`,
    Group: job.group,
    Pool: job.pool,
    Totals: totals.length && bar(totals.map(([phase, count]) => badge(`${number(count)} ${phase}`, phase))),
  });
}

const runTable = (runs) =>
  table(runs.toSorted((a, b) => seconds(b.scheduledTime) - seconds(a.scheduledTime)), {
    Run: (run) => runLink(run.id, true),
    Scheduled: (run) => moment(run.scheduledTime),
    Phase: (run) => badge(run.phase),
    Why: why,
    Trigger: (run) => run.trigger,
    Attempts: (run) => run.attempts || "–",
    Took: took,
  });
