// Choose the alerts and attackers that the state asks for.
const IPV4 = /^\d+(\.\d+){3}$/, IPV6 = /^([\da-f]*:){2,}[\da-f]+$/;
const utf8 = new TextDecoder();

/** Unlike decodeURIComponent, it takes malformed text too. */
function percentDecoded(text) {
  const decode = (run) => utf8.decode(Uint8Array.from(run.slice(1).split("%"), (hex) => parseInt(hex, 16)));
  return text.replaceAll("+", " ").replace(/(%[\da-f]{2})+/gi, decode);
}

function searchable(parts) {
  const text = parts.join("\n");
  return (/[%+]/.test(text) ? `${text}\n${percentDecoded(text)}` : text).toLowerCase();
}

const alertText = (one) => (one.text ??= searchable([
  one.source, `${one.action} ${one.target}`, one.referer, one.agent, `${one.file}:${one.line}`,
  ...one.findings.flatMap((found) => [found.attack, found.field, found.evidence.join("")]),
]));

const attackerText = (one) => (one.text ??= searchable([
  one.address, one.agent, one.whyNoBan,
  ...one.reasons.flatMap(({ kind, text, evidence }) => [kind, text, ...evidence.map((e) => `${e.action} ${e.target}`)]),
]));

/** A whole address is not found inside a longer one. */
function termTest(term) {
  const pattern = IPV4.test(term) ? `(?<![\\d.])${term.replaceAll(".", "\\.")}(?!\\d)`
    : IPV6.test(term) && `(?<![\\da-f:])${term}(?![\\da-f:])`;
  const address = pattern && new RegExp(pattern);
  return (text) => (address ? address.test(text) : text.includes(term));
}

/** All that holds every word, and every phrase in quotes. An attacker is also found by its alerts. */
function search(query) {
  const terms = [...query.toLowerCase().matchAll(/"([^"]+)"(?!\S)|\S+/g)];
  if (!terms.length) return { alerts, attackers };
  const tests = terms.map(([word, phrase]) => termTest(phrase ?? word));
  const matches = (text) => tests.every((test) => test(text));
  const found = alerts.filter((one) => matches(alertText(one)));
  const sources = new Set(found.map((one) => one.source));
  return {
    alerts: found,
    attackers: attackers.filter((one) => sources.has(one.address) || matches(attackerText(one))),
  };
}

function applyFilters(some) {
  const times = chosenTimes();
  const tests = present([
    ...Object.entries(FACETS).map(([key, facet]) => key in state && ((one) => facet.of(one).includes(state[key]))),
    state.outcome && ((one) => (state.outcome === "urgent" ? one.urgent : `${one.outcome}`[0] === state.outcome[0])),
    state.time === UNDATED && ((one) => one.time === null),
    times && ((one) => one.time !== null && times.from <= one.time && one.time < times.to),
  ]);
  return some.filter((one) => tests.every((test) => test(one)));
}
