"use strict";
// All text here is hostile. It enters the page only as text nodes, which the policy enforces.
const PAGE = 50, TOP = 8, BARS = 100, CAMPAIGN_SIZE = 10, CAMPAIGN_GAP = 3600;
const $ = (id) => document.getElementById(id);
const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const clock = (time) => (time === null ? "" : new Date(time * 1000).toISOString().slice(0, 19).replace("T", " "));
const countUrgent = (some) => some.reduce((sum, one) => sum + one.urgent, 0);
const chosen = {};

const { texts, alerts: rows } = JSON.parse($("data").textContent);
const alerts = rows.map(([file, attack, client, method, agent, line, time, status, score, target, findings]) => ({
  file: texts[file], attack: texts[attack], client: texts[client], method: texts[method], agent: texts[agent],
  line, time, status, score, target, findings,
  urgent: /^[25]/.test(status),
  parameter: `${target.replace(/^https?:\/\/[^/]*/, "").split("?")[0].slice(0, 60)}  ${findings[0][0]}`,
})).sort((a, b) => a.time - b.time);

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function button(label, action) {
  const element = make("button", "", label);
  element.addEventListener("click", () => action(element));
  return element;
}

function groupBy(some, keyOf) {
  const groups = new Map();
  for (const one of some) (groups.get(keyOf(one)) ?? groups.set(keyOf(one), []).get(keyOf(one))).push(one);
  return groups;
}

function matching() {
  const words = $("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const attack = $("attack").value, statuses = $("status").value;
  const textOf = (one) => (one.text ??= [one.client, one.method, one.target, one.agent, ...one.findings.map((f) => f.join(""))].join(" ").toLowerCase());
  return alerts.filter((one) =>
    (!attack || one.attack === attack) && (!statuses || statuses.includes(String(one.status)[0])) &&
    Object.entries(chosen).every(([key, value]) => one[key] === value) &&
    words.every((word) => textOf(one).includes(word)));
}

function drawTimeline(some) {
  const timed = some.filter((one) => one.time !== null), svg = $("timeline");
  const draw = (parent, tag, attributes, text = "") => {
    const element = parent.appendChild(document.createElementNS(svg.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
    return element;
  };
  svg.replaceChildren();
  if (!timed.length) return draw(svg, "text", { x: 500, y: 60 }, "No alert has a time.");
  const first = timed[0].time, width = Math.max((timed.at(-1).time - first + 1) / BARS, 1);
  const bars = groupBy(timed, (one) => Math.floor((one.time - first) / width));
  const highest = Math.max(...[...bars.values()].map((bar) => bar.length));
  for (const [place, bar] of bars) {
    for (const [kind, count] of [["series0", bar.length], ["urgent", countUrgent(bar)]]) {
      const height = count && Math.max((92 * count) / highest, 3);
      const box = draw(svg, "rect", { class: kind, x: place * 10, y: 110 - height, width: 9, height });
      draw(box, "title", {}, `${clock(first + place * width)}: ${counted(bar.length, "alert")}`);
    }
  }
  draw(svg, "line", { x2: 1000, y1: 110, y2: 110 });
  draw(svg, "text", { class: "y", x: 1000, y: 12 }, `up to ${counted(highest, "alert")} a bar`);
  for (const x of [70, 500, 930]) draw(svg, "text", { x, y: 126 }, clock(first + (x / 10) * width));
}

function drawRanking(table, some, key) {
  const groups = [...groupBy(some, (one) => one[key])].sort((a, b) => b[1].length - a[1].length);
  const row = (tag, ...cells) => make("tr", "", ...cells.map((cell) => make(tag, "", cell)));
  const choose = (value) => button(value || "(unknown)", () => { chosen[key] = value; draw(); });
  table.replaceChildren(
    row("th", `${groups.length.toLocaleString("en")} in all`, "Alerts", "2xx, 5xx"),
    ...groups.slice(0, TOP).map(([value, own]) =>
      row("td", choose(value), own.length.toLocaleString("en"), countUrgent(own).toLocaleString("en"))));
}

// A campaign is many alerts from one client, with no long pause between them.
function fold(some) {
  const items = [];
  for (const [client, own] of groupBy(some, (one) => one.client)) {
    const runs = [];
    own.forEach((one, n) => (n && one.time - own[n - 1].time <= CAMPAIGN_GAP ? runs.at(-1).push(one) : runs.push([one])));
    for (const run of runs) {
      if (client && run.length >= CAMPAIGN_SIZE) items.push({ run, time: run[0].time, urgent: countUrgent(run) > 0 });
      else for (const one of run) items.push(one);
    }
  }
  return items;
}

function showAlert(one) {
  const status = make("b", one.urgent ? "urgent" : "", one.status ?? "");
  const findings = one.findings.map(([field, before, focus, after]) => make("div", "",
    make("span", "series0", field), " ", focus === undefined ? make("i", "", "secret") : make("code", "", before, make("mark", "", focus), after)));
  return make("article", "",
    make("div", "", status, ` ${one.attack} ${one.client} `, make("span", "quiet", `${clock(one.time)} · score ${one.score} · ${one.file}:${one.line}`)),
    make("code", "quiet", `${one.method} ${one.target}`), ...findings);
}

function showCampaign({ run, urgent }) {
  const classes = [...groupBy(run, (one) => one.attack)].map(([attack, own]) => `${attack} ${own.length.toLocaleString("en")}`);
  const details = make("details", "", make("summary", "",
    make("b", "", `Campaign from ${run[0].client}: ${counted(run.length, "alert")}, `),
    make("b", urgent ? "urgent" : "", `${countUrgent(run).toLocaleString("en")} answered with 2xx or 5xx`),
    make("div", "quiet", [`${clock(run[0].time)} to ${clock(run.at(-1).time)}`, classes.join(", "), run[0].agent].join(" · "))));
  details.addEventListener("toggle", () => showList(details, run), { once: true });
  return details;
}

function showList(parent, items) {
  const ordered = [...items].sort((a, b) => b.urgent - a.urgent || a.time - b.time);
  const showFrom = (start) => {
    parent.append(...ordered.slice(start, start + PAGE).map((item) => (item.run ? showCampaign(item) : showAlert(item))));
    const left = ordered.length - start - PAGE;
    if (left > 0) parent.append(button(`Show more (${left.toLocaleString("en")} left)`, (self) => { self.remove(); showFrom(start + PAGE); }));
  };
  showFrom(0);
}

function draw() {
  const some = matching();
  $("chosen").replaceChildren(...Object.entries(chosen).map(([key, value]) => button(`${value} ×`, () => { delete chosen[key]; draw(); })));
  drawTimeline(some);
  drawRanking($("clients"), some, "client");
  drawRanking($("parameters"), some, "parameter");
  $("count").textContent = `${counted(some.length, "alert")}; those answered with 2xx or 5xx first`;
  $("alerts").replaceChildren();
  showList($("alerts"), fold(some));
}

let typing;
$("attack").append(...[...groupBy(alerts, (one) => one.attack).keys()].sort().map((attack) => new Option(attack)));
$("search").addEventListener("input", () => { clearTimeout(typing); typing = setTimeout(draw, 150); });
for (const id of ["attack", "status"]) $(id).addEventListener("change", draw);
draw();
