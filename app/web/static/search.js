// Matches are highlighted without a change to the page, so a search disturbs neither a selection nor the following.
const field = document.getElementById("search"), count = document.getElementById("matches");
const most = 2000;
let matches = [], current = 0;

export const searching = () => field.value !== "";

// rangesIn yields the matches in one block, also those that span several colours.
function* rangesIn(block, pattern) {
  const nodes = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
  let node = nodes.nextNode(), start = 0;
  const place = offset => {
    while (offset > start + node.length) {
      start += node.length;
      node = nodes.nextNode();
    }
    return [node, offset - start];
  };
  for (const match of block.textContent.matchAll(pattern)) {
    const range = new Range();
    range.setStart(...place(match.index));
    range.setEnd(...place(match.index + match[0].length));
    yield range;
  }
}

function find() {
  const pattern = new RegExp(field.value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi"), found = [];
  for (const block of document.querySelectorAll("#log pre, #log h2")) {
    for (const range of rangesIn(block, pattern)) {
      if (found.push(range) === most) return found;
    }
  }
  return found;
}

function highlight() {
  const total = matches.length + (matches.length === most ? "+" : "");
  count.value = !searching() ? "" : matches.length ? `${current + 1} of ${total}` : "None";
  CSS.highlights.set("match", new Highlight(...matches));
  CSS.highlights.set("current", new Highlight(...matches.slice(current, current + 1)));
}

export function searchAgain() {
  matches = searching() ? find() : [];
  current = Math.max(0, Math.min(current, matches.length - 1));
  highlight();
}

function step(by) {
  if (!matches.length) return;
  current = (current + by + matches.length) % matches.length;
  highlight();
  const match = matches[current], block = match.startContainer.parentElement.closest("pre, h2");
  block.closest("details")?.setAttribute("open", "");
  const top = it => it.getBoundingClientRect().top;
  block.scrollTop += top(match) - top(block) - block.clientHeight / 2; // A long prompt scrolls by itself.
  scrollBy(0, top(match) - innerHeight / 3);
}

field.addEventListener("input", () => {
  current = 0;
  searchAgain();
  step(0);
});
field.addEventListener("keydown", event => event.key === "Enter" && step(event.shiftKey ? -1 : 1));
document.getElementById("previous").addEventListener("click", () => step(-1));
document.getElementById("next").addEventListener("click", () => step(1));
