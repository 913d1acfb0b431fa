import { follow } from "./follow.js";
import { searchAgain, searching } from "./search.js";

const log = document.getElementById("log"), tools = document.getElementById("tools");
const live = () => !!document.querySelector("[data-live]");
const height = () => document.documentElement.scrollHeight;

// patch makes a node like another. Text only grows where it can, so that what is selected or open stays so.
function patch(node, wanted) {
  if (node.nodeName !== wanted.nodeName || node.id !== wanted.id || node.className !== wanted.className) {
    node.replaceWith(wanted);
  } else if (node.nodeType === Node.TEXT_NODE) {
    if (!wanted.data.startsWith(node.data)) node.data = wanted.data;
    else if (wanted.length > node.length) node.appendData(wanted.data.slice(node.length));
  } else if (!node.isEqualNode(wanted)) {
    wanted.normalize(); // A browser may split a long text anywhere.
    node.normalize();
    const shown = [...node.childNodes], children = [...wanted.childNodes];
    children.forEach((child, n) => shown[n] ? patch(shown[n], child) : node.append(child));
    shown.slice(children.length).forEach(child => child.remove());
  }
}

function show(page) {
  const reading = innerHeight + scrollY < height() - 40 || !getSelection().isCollapsed || searching();
  patch(log, page.getElementById("log"));
  patch(document.getElementById("about"), page.getElementById("about"));
  tools.hidden = page.getElementById("tools").hidden;
  searchAgain();
  if (!reading) scrollTo(0, height());
  return live();
}

// A reload, or the way back, keeps the place that the browser remembers.
if (!tools.hidden && performance.getEntriesByType("navigation")[0]?.type === "navigate") {
  const failure = document.getElementById("failure");
  if (failure) failure.scrollIntoView({ block: "center" });
  else scrollTo(0, height());
}
if (live()) follow(show);
