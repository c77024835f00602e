// Show the alerts: as counts, as a list, and one in full.
const ALERTS_A_PAGE = 50, COUNTS_A_PAGE = 8, LISTED_VALUE = 120;

const showOutcome = (one) => one.outcome && make("b", one.urgent ? "urgent" : "", `${one.outcome}`);
const showTime = (one) => (one.time === null ? one.timeError || "no time" : clock(one.time));

/** Each value of a facet with its counts, the commonest first. */
function countBy(facet, some) {
  const counts = new Map();
  for (const one of some) {
    facet.of(one).forEach((value, at, values) => {
      if (values.indexOf(value) < at) return;
      const count = counts.get(value) ?? counts.set(value, { value, all: 0, urgent: 0 }).get(value);
      count.all += 1;
      count.urgent += one.urgent;
    });
  }
  return [...counts.values()].sort((a, b) => b.all - a.all);
}

function drawCounts(some) {
  const row = (tag, ...cells) => make("tr", "", ...cells.map((cell) => make(tag, "", cell)));
  const showFacet = ([key, facet]) => {
    const { shown, pager } = paged(`${key}-page`, countBy(facet, some), COUNTS_A_PAGE);
    const choose = (value) => Object.assign(
      link(`${key}:${value}`, filtered({ [key]: value }), abridge(value, LISTED_VALUE) || "(unknown)"),
      { title: value });
    const rows = shown.map(({ value, all, urgent }) => row("td", choose(value), figure(all), figure(urgent)));
    return make("section", `by-${key}`, make("table", "", row("th", facet.title, "Alerts", "2xx, 5xx"), ...rows), pager);
  };
  fill($("counts"), ...(some.length ? Object.entries(FACETS).map(showFacet) : []));
}

/** `length` is given only if the evidence is not the whole field. */
function showFinding({ attack, field, length, evidence }) {
  const [before, focus, after] = evidence;
  return make("div", "finding", `${attack} in `, make("b", "", field), " ",
    evidence.length > 0 && make("code", "", before, make("mark", "", focus), after),
    length && make("i", "quiet", `${evidence.length ? " … excerpt of" : "secret,"} ${counted(length, "byte")}`));
}

function drawAlerts(some) {
  const { shown, pager } = paged("page", some, ALERTS_A_PAGE);
  const show = (one) => make("article", "",
    make("div", "", showOutcome(one), " ", link(`alert-${one.id}`, { ...state, alert: one.id },
      make("code", "", `${one.action} ${abridge(one.target, LISTED_TARGET)}`))),
    showFinding(one.findings[0]),
    aside(one.source, showTime(one), one.findings.length > 1 && counted(one.findings.length - 1, "more finding")));
  fill($("alerts"), ...shown.map(show), pager);
}

function drawWholeAlert(one) {
  fill($("whole-alert"),
    definitions({
      Request: make("code", "", `${one.action} ${one.target}`.trim()),
      Response: showOutcome(one),
      Client: one.source && sourceLink("alert-source", one.source),
      Time: showTime(one),
      Referer: one.referer,
      Agent: one.agent,
      Place: `${one.file}:${one.line}`,
      Inspected: !one.complete && "Only in part: it went past a limit of size or encoding depth.",
    }),
    make("h3", "", counted(one.findings.length, "finding")),
    ...one.findings.map((found) => make("article", "", showFinding(found), aside(`score ${found.score}`))));
}
