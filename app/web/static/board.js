import { follow } from "./follow.js";

// twins lists the elements that are like this one. A run can have a card in several lists.
const twins = one => [...document.querySelectorAll("a, [tabindex]")].filter(other =>
  other.className === one.className && other.getAttribute("href") === one.getAttribute("href"));

// Only the parts that have changed are replaced, and the focus and the scrolling stay.
follow(page => {
  const focused = document.activeElement, place = twins(focused).indexOf(focused);
  document.title = page.title;
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const old = document.getElementById(fresh.id);
    if (!old || old.isEqualNode(fresh)) continue;
    const { scrollLeft, scrollTop } = old.querySelector(".graph") ?? {};
    old.replaceWith(fresh);
    fresh.querySelector(".graph")?.scrollTo(scrollLeft, scrollTop);
  }
  if (!focused.isConnected) (twins(focused)[place] ?? twins(focused)[0])?.focus({ preventScroll: true });
}, 2000, 60000); // A hidden tab's title still counts what waits.

// A graph that is wider than the screen opens where something is going on.
const graph = document.querySelector(".graph"), active = graph?.querySelector(".held, .attention") ?? graph?.querySelector(".working");
if (active) graph.scrollLeft = active.getBoundingClientRect().x - (innerWidth - active.offsetWidth) / 2;

document.querySelector(".filter select")?.addEventListener("change", event => event.target.form.submit());

// The keys j and k go from run to run, and / goes to the filter.
document.addEventListener("keydown", event => {
  if (event.target.closest("input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const titles = [...document.querySelectorAll("a.title")];
  const at = titles.indexOf(document.activeElement.closest("li")?.querySelector("a.title"));
  const next = { j: titles[at + 1], k: titles[at - 1], "/": document.querySelector(".filter [name=person]") }[event.key];
  if (!next) return;
  event.preventDefault();
  next.focus();
});
