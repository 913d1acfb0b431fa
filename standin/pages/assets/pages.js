// Keeps the page current and sends its forms, without losing what is being typed.

const banner = document.getElementById("error");

function showError(text) {
  banner.textContent = text;
  banner.hidden = !text;
}

// Requests run one at a time, so that an old reply never undoes a new one.
let queue = Promise.resolve();
function enqueue(job) {
  queue = queue.then(job).catch(() => document.body.classList.add("offline"));
  return queue;
}

const keyOf = (node) => node.nodeName + "#" + (node.id ?? "");

const isDrafted = (element) =>
  element.querySelector(".unsent") || [...element.querySelectorAll("textarea")].some((field) => field.value);

// morph makes `old` look like `fresh`, keeping the elements, and so their focus and values.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  // A review is about the diff that its author saw, so that stays while it is being written.
  if (old.dataset.head && isDrafted(old)) {
    old.classList.toggle("stale", old.dataset.head !== fresh.dataset.head);
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || name === "inert" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  if (old.matches("input.task")) old.checked = fresh.checked;
  morphChildren(old, fresh);
}

function morphChildren(old, fresh) {
  const spare = Map.groupBy(old.childNodes, keyOf);
  const pairs = [...fresh.childNodes].map((node) => [spare.get(keyOf(node))?.shift(), node]);
  [...spare.values()].flat().forEach((node) => node.remove());
  let next = old.firstChild;
  for (const [kept, node] of pairs) {
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? node, next);
    if (kept) morph(kept, node);
  }
}

let shown = "";
let unsentTicks = 0;

// A page that can no longer be read stays as it is, unless that is because the person has changed.
async function refresh({ newPerson } = {}) {
  const reply = await fetch(location.href);
  const text = await reply.text();
  document.body.classList.remove("offline");
  const showable = reply.ok || (newPerson && reply.status === 404);
  if (!showable || text === shown || unsentTicks) return;
  const page = new DOMParser().parseFromString(text, "text/html");
  document.title = page.title;
  morph(document.getElementById("page"), page.getElementById("page"));
  shown = document.querySelector(".stale") ? "" : text;
}

async function poll() {
  if (!document.hidden) await enqueue(refresh);
  setTimeout(poll, 1000);
}

// post returns the reply, or shows why there is none.
async function post(url, fields) {
  shown = "";
  const reply = await fetch(url, { method: "POST", body: new URLSearchParams(fields) }).catch(() => null);
  showError(reply?.ok ? "" : reply ? await reply.text() : "The stand-in does not answer. Is the demo still running?");
  return reply?.ok && reply;
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.inert) return;
  const url = event.submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const fields = new FormData(form, event.submitter);
  form.inert = true;
  enqueue(async () => {
    const reply = await post(url, fields);
    form.inert = false;
    if (!reply) return;
    if (form.matches("[data-leave]")) return location.assign(reply.url);
    form.reset();
    form.querySelectorAll(".unsent").forEach((row) => row.remove());
    await refresh({ newPerson: form.id === "who" });
  });
});

document.addEventListener("change", ({ target }) => {
  if (!target.matches("input.task")) return;
  const { tick, version } = target.closest(".markdown").dataset;
  const fields = { version, offset: target.value, checked: target.checked };
  unsentTicks++;
  enqueue(async () => {
    await post(tick, fields);
    unsentTicks--;
    await refresh();
  });
});

document.addEventListener("click", (event) => {
  const { target } = event;
  if (target === banner) showError("");
  if (target.matches(".markdown:not([data-tick]) input.task")) event.preventDefault();
  if (target.matches(".discard")) target.closest(".unsent").remove();
  if (target.matches(".add-comment")) {
    const row = document.getElementById("inline-template").content.firstElementChild.cloneNode(true);
    for (const name of ["path", "side", "line"]) row.querySelector(`[name=${name}]`).value = target.dataset[name];
    target.closest("tr").after(row);
    row.querySelector("textarea").focus();
  }
});

poll();
