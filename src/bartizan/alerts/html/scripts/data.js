// Read what scan_report.py wrote.
const data = JSON.parse($("data").textContent);
const { attackers, breaches } = data;
const attackerAt = new Map(attackers.map((one) => [one.address, one]));

function readFinding([field, attack, score, length, ...evidence]) {
  return { field, attack, score, length, evidence };
}

function readAlert(row, id) {
  const [file, source, action, agent, timeError] = row.slice(0, 5).map((at) => data.texts[at]);
  const [line, time, outcome, complete, target, referer, findings] = row.slice(5);
  return {
    id, file, line, time, timeError, complete, source, action, target, outcome, agent, referer,
    findings: findings.map(readFinding),
    urgent: id < data.urgentAlerts,
  };
}

const alertById = data.alerts.splice(0).map(readAlert);
const alerts = [...alertById].sort(
  (a, b) => b.urgent - a.urgent || (a.time === null) - (b.time === null) || a.time - b.time);

/** What alerts are counted and filtered by. One alert may have several values of each. */
const FACETS = {
  class: { title: "Class", of: (one) => one.findings.map((found) => found.attack) },
  source: { title: "Client", of: (one) => [one.source] },
  path: { title: "Path", of: (one) => [(one.path ??= one.target.replace(/^https?:\/\/[^/?]*|\?.*/gis, ""))] },
  field: { title: "Field", of: (one) => one.findings.map((found) => found.field) },
};
