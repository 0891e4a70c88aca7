// Suggestions under the search box, as an ARIA combobox.

const PAUSE_MS = 80;
const box = document.getElementById("q");
const list = document.getElementById("suggestions");
let timer, pending, composing = false;
let active = -1;

box.setAttribute("role", "combobox");
box.setAttribute("aria-autocomplete", "list");
box.setAttribute("aria-controls", list.id);
show([]);

function show(suggestions) {
  list.replaceChildren(...suggestions.map(option));
  list.hidden = !suggestions.length;
  box.setAttribute("aria-expanded", String(!list.hidden));
  activate(-1);
}

function option({ text, kind }, place) {
  const item = Object.assign(document.createElement("li"), { id: `suggestion-${place}` });
  item.setAttribute("role", "option");
  item.append(
    Object.assign(document.createElement("span"), { textContent: text }),
    Object.assign(document.createElement("small"), { textContent: list.dataset[kind] ?? "" }),
  );
  return item;
}

function activate(place) {
  active = place;
  [...list.children].forEach((item, at) => item.setAttribute("aria-selected", at === place));
  if (place < 0) box.removeAttribute("aria-activedescendant");
  else box.setAttribute("aria-activedescendant", list.children[place].id);
}

function cancel() {
  clearTimeout(timer);
  pending?.abort();
}

function close() {
  cancel();
  show([]);
}

function ask() {
  cancel();
  const q = box.value.trim();
  if (!q) return show([]);
  activate(-1);
  timer = setTimeout(async () => {
    const { signal } = (pending = new AbortController());
    try {
      const response = await fetch(`/api/suggest?${new URLSearchParams({ q })}`, { signal });
      show((await response.json()).suggestions ?? []);
    } catch {
      if (!signal.aborted) show([]);
    }
  }, PAUSE_MS);
}

function pick(item) {
  box.value = item.firstChild.textContent;
  box.form.requestSubmit();
}

box.addEventListener("compositionstart", () => {
  composing = true;
  close();
});
box.addEventListener("compositionend", () => {
  composing = false;
  ask();
});
box.addEventListener("input", () => composing || ask());
box.addEventListener("blur", close);
box.form.addEventListener("submit", close);

box.addEventListener("keydown", (event) => {
  // Safari sends the Enter that ends a composition after `compositionend`, with code 229.
  if (event.isComposing || event.keyCode === 229) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const stops = list.children.length + 1; // the box itself is one
  if (step && list.hidden) ask();
  else if (step) activate(((active + 1 + step + stops) % stops) - 1);
  else if (event.key === "Enter" && active >= 0) pick(list.children[active]);
  else if (event.key === "Escape" && !list.hidden) close();
  else return;
  event.preventDefault();
});

// Pressing an option must not take the focus from the box, which would close the list.
list.addEventListener("mousedown", (event) => event.preventDefault());
list.addEventListener("click", (event) => {
  const item = event.target.closest("li");
  if (item) pick(item);
});
