// Keeps the parts marked `data-live` fresh, by fetching the page again and swapping them by ID.
// One of them names the page's address, and says in `data-busy` whether work is under way.
const BUSY_MS = 1000;
const IDLE_MS = 10000;

const leader = () => document.querySelector("[data-live]:not([data-live=''])");
let isPressed = false; // a button that is swapped between press and release gets no click
addEventListener("pointerdown", () => (isPressed = true));
for (const name of ["pointerup", "pointercancel"]) {
  addEventListener(name, () => setTimeout(() => (isPressed = false)));
}

async function refresh() {
  const response = await fetch(leader().dataset.live);
  if (response.redirected) return location.assign(response.url); // the login has ended
  if (!response.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const old of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(old.id);
    if (fresh && !isPressed && !fresh.isEqualNode(old)) old.replaceWith(fresh);
  }
}

while (leader()) {
  const pause = leader().dataset.busy === "1" ? BUSY_MS : IDLE_MS;
  await new Promise((resolve) => setTimeout(resolve, pause));
  if (!document.hidden) await refresh().catch(() => {}); // the server may be restarting
}
