// Build elements. All text is hostile, so it enters the page only as text nodes.
const $ = (id) => document.getElementById(id);
const figure = (count) => count.toLocaleString("en");
const counted = (count, noun, plural = `${noun}s`) => `${figure(count)} ${count === 1 ? noun : plural}`;
const present = (children) => children.filter(Boolean); // so that a child can be `condition && child`

function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

function make(tag, className, ...children) {
  return fill(Object.assign(document.createElement(tag), { className }), ...children);
}

function makeSvg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, ...children);
}

/** Lesser facts, on one grey line. */
const aside = (...facts) => make("div", "aside", ...present(facts).map((fact) => make("span", "", fact)));

/** Named values. Empty ones are left out. */
function definitions(values) {
  const pairs = Object.entries(values).filter(([, value]) => value);
  return make("dl", "", ...pairs.flatMap(([name, value]) => [make("dt", "", name), make("dd", "", value)]));
}

/** Keep both ends of a long text, for lists. */
function abridge(text, length) {
  return text.length <= length ? text : `${text.slice(0, length / 2)} … ${text.slice(-length / 2)}`;
}
