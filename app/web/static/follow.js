const pause = ms => new Promise(done => setTimeout(done, ms));
const visible = () => new Promise(done => document.hidden ? document.addEventListener("visibilitychange", done, { once: true }) : done());

// follow fetches this page again and again, and gives each version that differs to show, until that returns false.
// A hidden tab waits until it is shown, unless hiddenMs says how often it is fetched meanwhile.
export async function follow(show, everyMs = 1000, hiddenMs = 0) {
  const connection = document.getElementById("connection");
  for (let last = ""; ;) {
    await pause(everyMs + last.length / 1000); // A long page is fetched less often.
    await Promise.race(hiddenMs ? [visible(), pause(hiddenMs)] : [visible()]);
    const html = await fetchAgain().catch(() => null);
    if (html === null) {
      connection.textContent ||= `Lost the server at ${new Date().toLocaleTimeString([], { timeStyle: "short" })}. This page may be out of date. Trying again…`;
      continue;
    }
    connection.textContent = "";
    if (html !== last && show(new DOMParser().parseFromString(html, "text/html")) === false) return;
    last = html;
  }
}

async function fetchAgain() {
  const reply = await fetch(location.href, { signal: AbortSignal.timeout(15000) });
  if ([401, 403, 404].includes(reply.status)) location.reload(); // What may no longer be seen must leave the screen.
  return reply.ok ? reply.text() : null;
}
