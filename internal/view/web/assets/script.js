// The server renders every page. This script holds the token, fetches the page for the
// current URL periodically, and changes only the nodes that differ.
"use strict";

const [page, login, offline, toast] = ["page", "login", "offline", "toast"].map((id) => document.getElementById(id));
const root = document.documentElement;

// Storage belongs to one origin, port included. A browser that forbids it forgets at each reload.
let store = {};
try { store = localStorage; } catch {}

// ---- Fetching

const getAddress = () => location.pathname + location.search;
let displayed = {}; // the address and the ETag of what is on screen
let currentRequest, timer;

function sendRequest(address, options) {
  // The origin is spelled out, or a path such as //host would name another.
  return fetch(location.origin + address, { ...options, headers: { ...options.headers, Authorization: "Bearer " + store.token } });
}

async function refreshPage(isUrgent) {
  clearTimeout(timer);
  currentRequest?.abort();
  if (!store.token) return logOut();
  const controller = (currentRequest = new AbortController()), address = getAddress(), startedAt = performance.now();
  let minDelay = 1000;
  try {
    const response = await sendRequest(address, {
      signal: AbortSignal.any([controller.signal, AbortSignal.timeout(10000)]),
      headers: address === displayed.address && displayed.tag ? { "If-None-Match": displayed.tag } : {},
    });
    if (response.status === 401) {
      showToast("That token is not this agent's. Each start makes a new one.", true);
      return logOut();
    }
    if (response.status === 304) minDelay = 2000;
    else renderPage(await response.text(), address, response.headers.get("ETag"));
    offline.hidden = true;
  } catch {
    if (controller.signal.aborted) return;
    offline.hidden = false;
  }
  // A slow or unchanging page is polled less often, and a hidden one not at all.
  const delay = isUrgent ? 250 : Math.min(Math.max(30 * (performance.now() - startedAt), minDelay), 5000);
  if (!document.hidden) timer = setTimeout(refreshPage, delay);
}

function renderPage(html, address, tag) {
  const updated = new DOMParser().parseFromString(html, "text/html");
  if (!updated.getElementById("main")) throw new Error("not the agent's page"); // a proxy's error, say
  const hasNavigated = address !== displayed.address, focused = document.activeElement, hadPage = page.hasChildNodes();
  const samePath = displayed.address?.split("?")[0] === location.pathname;
  if (hasNavigated && !samePath) document.getElementById("main")?.remove();
  const before = getButtonPositions();
  mergeChildren(page, updated.body);
  // A button that has moved or changed takes no click while it fades in: that click was meant for another.
  for (const [button, position] of hasNavigated ? [] : getButtonPositions()) {
    if (position !== before.get(button)) button.animate({ opacity: [0.2, 1] }, 600);
  }
  document.title = updated.title;
  login.hidden = true;
  displayed = { address, tag };
  if (hasNavigated) scrollTo(0, history.state?.scroll ?? 0);
  // Focus never slides to the next approval's button.
  if (hadPage && (!focused.isConnected || (hasNavigated && !samePath))) document.getElementById("main").focus({ preventScroll: true });
}

function getButtonPositions() {
  return new Map([...page.querySelectorAll("[data-post]")].map((b) => [b, [b.dataset.post, b.getBoundingClientRect().top].join()]));
}

// ---- Merging: a node that stays keeps its focus, scroll, selection, typed text and open state.

function mergeChildren(old, updated) {
  const newNodes = [...updated.childNodes], ids = new Set(newNodes.map((node) => node.id)), byId = new Map();
  for (const node of [...old.children]) {
    if (node.id && ids.has(node.id)) byId.set(node.id, node);
    else if (node.id) node.remove();
  }
  let next = old.firstChild;
  const removeUpTo = (end) => {
    while (next !== end) {
      const removed = next;
      next = next.nextSibling;
      byId.delete(removed.id);
      removed.remove();
    }
  };
  for (const node of newNodes) {
    const match = node.id ? byId.get(node.id) : next && !next.id && next.nodeName === node.nodeName && next;
    if (!match) {
      old.insertBefore(node, next);
      continue;
    }
    removeUpTo(match); // moving the match instead would take its focus away
    next = match.nextSibling;
    mergeNode(match, node);
  }
  removeUpTo(null);
}

function mergeNode(old, updated) {
  if (old.isEqualNode(updated)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = updated.nodeValue);
  for (const name of new Set([...old.getAttributeNames(), ...updated.getAttributeNames()])) {
    const value = updated.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  mergeChildren(old, updated);
}

// ---- Logging in and out

function logIn(linkOrToken) {
  store.token = encodeURIComponent(linkOrToken.trim().split("#token=").pop());
}

function logOut() {
  delete store.token;
  displayed = {};
  page.replaceChildren();
  document.title = "autoagent";
  offline.hidden = true;
  login.hidden = false;
}

function handleNavigation() {
  if (location.hash.startsWith("#token=")) {
    logIn(location.hash);
    history.replaceState(null, "", getAddress());
  }
  refreshPage();
}

// ---- Buttons, links and keys

let toastTimer;
function showToast(text, isError) {
  toast.textContent = text;
  toast.className = isError ? "bad" : "";
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.textContent = ""), isError ? 10000 : 4000);
}

async function postCommand(button) {
  if (button.getAnimations().length) return showToast("The page has just changed, so nothing was done. Look, and press again.", true);
  const body = new URLSearchParams(button.form ? new FormData(button.form, button) : undefined);
  try {
    const response = await sendRequest(button.dataset.post, { method: "POST", body, signal: AbortSignal.timeout(10000) });
    showToast(response.status === 401 ? "Log in again." : await response.text(), !response.ok);
  } catch {
    showToast("The agent did not answer, so that may not have been done.", true);
  }
  refreshPage(true);
}

function navigateTo(link) {
  history.replaceState({ scroll: scrollY }, "");
  if (link.href !== location.href) history.pushState({ scroll: "stay" in link.dataset ? scrollY : 0 }, "", link.href);
  refreshPage();
}

const actions = {
  skip: () => document.getElementById("main").focus(),
  theme() {
    const dark = getComputedStyle(root).colorScheme === "dark";
    root.dataset.theme = store.theme = dark ? "light" : "dark";
  },
  logout() {
    delete store.token;
    refreshPage();
  },
};

document.addEventListener("click", (event) => {
  const target = event.target.closest("a[href], button");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  if (target.href) navigateTo(target);
  else if (target.id in actions) actions[target.id]();
  else if (!target.dataset.post) return;
  else if (event.detail < 2) postCommand(target); // not for the second half of a double click
  event.preventDefault();
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target !== login) return;
  logIn(login.elements.token.value);
  login.reset();
  refreshPage();
});

document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input")) return;
  page.querySelector(`a[aria-keyshortcuts="${CSS.escape(event.key)}"]`)?.click();
});

document.addEventListener("visibilitychange", () => document.hidden || refreshPage());
addEventListener("popstate", handleNavigation);
addEventListener("storage", () => refreshPage());

history.scrollRestoration = "manual";
addEventListener("pagehide", () => history.replaceState({ scroll: scrollY }, ""));
if (store.theme) root.dataset.theme = store.theme;
handleNavigation();
