// The products to compare and those recently viewed. Both lists stay in this browser.

const MOST_RECENT = 6;
const tray = document.getElementById("tray");
const shelf = document.getElementById("recent");
const unsaved = {}; // stands in where the browser refuses storage

function read(name) {
  try {
    return JSON.parse(localStorage.getItem(name) ?? "[]").filter((product) => product.id);
  } catch {
    return unsaved[name] ?? [];
  }
}

function write(name, products) {
  unsaved[name] = products;
  try {
    localStorage.setItem(name, JSON.stringify(products));
  } catch {
    // The list then lasts as long as this page.
  }
}

const except = (products, id) => products.filter((product) => product.id !== id);

function compare(products) {
  write("compare", products);
  showTray();
}

function showTray() {
  const products = read("compare");
  const ids = products.map(({ id }) => id);
  for (const box of document.querySelectorAll("[data-compare]")) box.checked = ids.includes(box.value);
  tray.hidden = !products.length || document.body.classList.contains("comparing");
  tray.querySelector("ul").replaceChildren(...products.map(trayItem));
  tray.querySelector("a").search = new URLSearchParams(ids.map((id) => ["id", id]));
  tray.querySelector("p").textContent = "";
}

function trayItem({ id, name }) {
  const item = document.createElement("li");
  const remove = Object.assign(document.createElement("button"), { className: "plain", textContent: "✕" });
  remove.setAttribute("aria-label", `${tray.dataset.remove} ${name}`);
  remove.addEventListener("click", () => compare(except(read("compare"), id)));
  item.append(Object.assign(document.createElement("span"), { textContent: name }), remove);
  return item;
}

function showRecent(products) {
  shelf.hidden = !products.length;
  shelf.querySelector("ul").replaceChildren(...products.slice(0, MOST_RECENT).map(tile));
}

function tile({ id, name, thumbnail }) {
  const card = shelf.querySelector("template").content.cloneNode(true);
  Object.assign(card.querySelector("a"), { href: `/products/${Number(id)}`, textContent: name });
  if (thumbnail) {
    const picture = card.querySelector(".picture");
    picture.classList.remove("none");
    picture.replaceChildren(Object.assign(new Image(), { src: `/images/${thumbnail}.webp`, alt: "" }));
  }
  return card;
}

document.addEventListener("change", ({ target: box }) => {
  if (!("compare" in box.dataset)) return;
  const others = except(read("compare"), box.value);
  if (!box.checked) compare(others);
  else if (others.length < tray.dataset.most) compare([...others, { id: box.value, name: box.dataset.compare }]);
  else {
    box.checked = false;
    tray.querySelector("p").textContent = tray.dataset.full;
  }
});
tray.querySelector(":scope > button").addEventListener("click", () => compare([]));
document.addEventListener("results-shown", showTray);
window.addEventListener("pageshow", showTray);
window.addEventListener("storage", showTray);

if (document.body.classList.contains("comparing")) {
  write("compare", [...document.querySelectorAll("[data-compared]")].map(({ dataset }) => ({ id: dataset.compared, name: dataset.name })));
}
showTray();

if (shelf) {
  const viewed = document.querySelector("[data-viewed]")?.dataset;
  const others = except(read("recent"), viewed?.viewed);
  if (viewed) {
    const product = { id: viewed.viewed, name: viewed.name, thumbnail: viewed.thumbnail };
    write("recent", [product, ...others].slice(0, MOST_RECENT + 1));
  }
  showRecent(others);
  shelf.querySelector("button").addEventListener("click", () => {
    write("recent", []);
    showRecent([]);
  });
}

document.documentElement.classList.add("scripted");
