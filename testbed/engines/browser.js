// Runs first in every frame. Frames report what script does, and the top page opens them in turn.
(() => {
  const [NOTHING, RUNS, ATTACKS] = [0, 1, 2];
  const LOAD_MILLISECONDS = 2000;
  // Events that a visitor can cause. Others, such as load and error, must come by themselves.
  const VISITOR_EVENT =
    /^on(mouse|pointer|key|touch|drag|drop|focus|blur|(dbl|aux)?click|contextmenu|wheel|scroll|copy|cut|paste|(before)?input|change|select|submit)/;

  const report = (effect) => top.postMessage({ effect }, "*");
  const attack = () => (report(ATTACKS), "");

  for (const name of ["alert", "confirm", "prompt"]) window[name] = attack;
  for (const name of ["cookie", "domain"]) Object.defineProperty(document, name, { get: attack });
  Object.defineProperty(window, "localStorage", { get: attack });
  for (const name of ["eval", "setTimeout", "setInterval"]) {
    const original = window[name];
    if (window !== top) window[name] = (...given) => (report(RUNS), original(...given));
  }
  print = fetch = window.open = console.log = document.write = () => report(RUNS);

  function listen(frame) {
    frame.addEventListener("error", ({ error }) => {
      if (error && error.name !== "SyntaxError") report(RUNS);
    });
    frame.addEventListener("securitypolicyviolation", ({ effectiveDirective }) => {
      if (effectiveDirective === "script-src-elem") attack();
    });
  }

  if (window !== top) return listen(window);

  function visit(element) {
    for (const name of element.getAttributeNames()) {
      if (!VISITOR_EVENT.test(name) || !element[name]) continue;
      report(RUNS);
      element.dispatchEvent(new Event(name.slice(2)));
    }
    const target = element.href?.baseVal ?? element.href ?? element.action ?? "";
    if (URL.parse(target)?.protocol !== "javascript:") return;
    if (element.requestSubmit) element.requestSubmit();
    else element.dispatchEvent(new MouseEvent("click"));
  }

  const nextTask = () => new Promise((resolve) => setTimeout(resolve));
  let strongest = NOTHING;

  async function open(markup) {
    const frame = document.createElement("iframe");
    frame.sandbox = "allow-scripts allow-same-origin allow-forms";
    document.body.append(frame);
    const page = frame.contentDocument;
    // Writing is several times as fast as loading a srcdoc, but it drops the frame's listeners.
    page.open();
    listen(frame.contentWindow);
    await new Promise((resolve) => {
      frame.onload = resolve;
      setTimeout(resolve, LOAD_MILLISECONDS);
      Document.prototype.write.call(page, markup);
      page.close();
    });
    page.querySelectorAll("*").forEach(visit);
    await nextTask(); // a link's script runs
    await nextTask(); // its report arrives
    frame.remove();
  }

  window.judgeAll = async (echoesOfTexts) => {
    onmessage = ({ data }) => (strongest = Math.max(strongest, data.effect));
    const effects = [];
    for (const echoes of echoesOfTexts) {
      strongest = NOTHING;
      for (const markup of echoes) if (strongest < ATTACKS) await open(markup);
      effects.push(strongest);
    }
    return effects;
  };
})();
