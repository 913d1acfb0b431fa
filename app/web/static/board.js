import { follow } from "./follow.js";

// replace swaps a part of the page for its new version, and keeps the focus and the scrolling.
function replace(old, fresh) {
  const focused = old.contains(document.activeElement) && document.activeElement;
  const twins = part => [...part.querySelectorAll("a, [tabindex]")].filter(element =>
    element.className === focused.className && element.getAttribute("href") === focused.getAttribute("href"));
  const place = focused && twins(old).indexOf(focused);
  const { scrollLeft, scrollTop } = old.querySelector(".graph") ?? {};
  old.replaceWith(fresh);
  fresh.querySelector(".graph")?.scrollTo(scrollLeft, scrollTop);
  if (focused) (twins(fresh)[place] ?? twins(document)[0])?.focus({ preventScroll: true }); // A card may have changed columns.
}

follow(page => {
  document.title = page.title;
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const old = document.getElementById(fresh.id);
    if (old && !old.isEqualNode(fresh)) replace(old, fresh);
  }
}, 2000);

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
