// Updates the results page in place. The server renders every state from the address alone.

const listing = document.getElementById("listing");
const byId = (id) => document.getElementById(id);
let shown = location.search;
let pending;

async function load(url, { push = true, scroll = false } = {}) {
  pending?.abort();
  const { signal } = (pending = new AbortController());
  byId("results").setAttribute("aria-busy", "true");
  try {
    const response = await fetch(url, { signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!response.ok) throw new Error(response.statusText);
    if (push && response.url !== location.href) history.pushState(null, "", response.url);
    swap(page);
    if (scroll) window.scrollTo(0, 0);
  } catch {
    // An ordinary visit shows the server's own account of what went wrong.
    if (!signal.aborted) location.assign(url);
  }
}

function swap(page) {
  const focused = document.activeElement;
  const open = [...listing.querySelectorAll("details")].map((each) => [each.id, each.open]);
  for (const part of document.querySelectorAll("[data-swap]")) {
    part.replaceWith(page.getElementById(part.id));
  }
  for (const [id, isOpen] of open) byId(id)?.toggleAttribute("open", isOpen);
  if (!focused.isConnected) restore(focused);
  if (focused !== byId("q")) byId("q").value = page.getElementById("q").value;
  shown = location.search;
  document.title = page.title;
  byId("announcer").textContent = byId("count").textContent;
  document.dispatchEvent(new Event("results-shown"));
}

function restore(focused) {
  const twin = byId(focused.id);
  // The visitor may have gone on to type the other bound while these results were on their way.
  if (twin?.type === "number" && focused.value !== focused.defaultValue) twin.replaceWith(focused);
  (byId(focused.id) ?? byId("results")).focus({ preventScroll: true });
}

function submit(form) {
  const filled = [...new FormData(form)].filter(([, value]) => value !== "");
  load(`/search?${new URLSearchParams(filled)}`, { scroll: form.id !== "filter-form" });
}

if (listing) {
  listing.addEventListener("change", ({ target: { form } }) => {
    if (form?.id === "filter-form" && form.isConnected) submit(form);
  });
  document.addEventListener("submit", (event) => {
    if (event.target.getAttribute("action") !== "/search") return;
    event.preventDefault();
    submit(event.target);
  });
  listing.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='/search']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    load(link.getAttribute("href"), { scroll: Boolean(link.closest(".pages")) });
  });
  window.addEventListener("popstate", () => {
    pending?.abort();
    if (location.search === shown) return byId("results").removeAttribute("aria-busy");
    byId("q").blur();
    load(location.href, { push: false });
  });
}
