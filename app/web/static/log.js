// Only what has changed is replaced, so that what is open or selected stays so.
async function follow() {
  if (!document.querySelector("[data-live]")) return;
  const html = await fetch(location.href).then(reply => reply.ok ? reply.text() : "", () => "");
  const page = new DOMParser().parseFromString(html, "text/html");
  if (page.querySelector("#log")) {
    const atEnd = innerHeight + scrollY >= document.body.scrollHeight - 40;
    const main = document.querySelector("#log"), shown = [...main.children];
    const parts = [...page.querySelector("#log").children];
    parts.forEach((part, n) => {
      if (!shown[n]) return main.append(part);
      part.toggleAttribute("open", shown[n].hasAttribute("open"));
      if (!part.isEqualNode(shown[n])) shown[n].replaceWith(part);
    });
    shown.slice(parts.length).forEach(part => part.remove());
    document.querySelector("main header").replaceWith(page.querySelector("main header"));
    if (atEnd) scrollTo(0, document.body.scrollHeight);
  }
  setTimeout(follow, 1000 + html.length / 1000); // a long log is fetched less often
}
setTimeout(follow, 1000);
