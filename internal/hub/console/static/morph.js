// morph makes a part of the page look like a fresh copy, and leaves alone what the reader is doing in it.

// edited holds the fields that have been changed and not yet sent, even once a refresh has taken them off the page.
export const edited = new Set();

// lostFocus is the element that had the focus when a refresh removed it, and where the focus was put instead.
let lostFocus = null;

export function morph(old, fresh) {
  const focused = document.activeElement;
  const ancestors = [];
  for (let node = focused.parentElement; node; node = node.parentElement) ancestors.push(node);
  update(old, fresh);
  restoreEdits(old);
  if (!focused.isConnected) {
    lostFocus = { from: focused, to: ancestors.find((node) => node.isConnected) };
    if (!lostFocus.to.hasAttribute("tabindex")) lostFocus.to.tabIndex = -1;
    lostFocus.to.focus({ preventScroll: true });
  } else if (lostFocus?.from.isConnected && focused === lostFocus.to) {
    lostFocus.from.focus({ preventScroll: true });
  }
}

// keepingPlace scrolls by as much as change moves what the reader is at. Safari would not by itself.
export function keepingPlace(change) {
  const focused = document.activeElement;
  const { top, bottom } = focused.getBoundingClientRect();
  const inView = focused !== document.body && top >= 0 && bottom <= innerHeight;
  const anchor = inView ? focused : scrollY > 0 && [...document.querySelectorAll("main [id]")].find((e) => e.getBoundingClientRect().top > 0);
  const before = anchor && anchor.getBoundingClientRect().top;
  change();
  if (!anchor || anchor.getClientRects().length === 0) return;
  const moved = anchor.getBoundingClientRect().top - before;
  if (Math.abs(moved) >= 1) scrollBy(0, moved);
}

// setText waits with a text of which some is selected.
export function setText(node, text) {
  const selection = getSelection();
  if (node.data !== text && (selection.isCollapsed || !selection.containsNode(node, true))) node.data = text;
}

function update(old, fresh) {
  if (edited.has(old) || old.matches("[data-keep], [aria-busy]")) return;
  if (old === document.activeElement && old.matches("textarea, input:not([type=range], [type=checkbox], [type=radio])")) return;
  const before = defaultOf(old);
  updateAttributes(old, fresh);
  updateChildren(old, fresh);
  if (before !== undefined && (before !== defaultOf(old) || old.form?.hasAttribute("data-auto"))) showDefault(old);
}

function updateAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || (name === "src" && old.hasAttribute("data-frame"))) continue; // the reader's choice; see fetchScreens
    if (name === "tabindex" && old === document.activeElement) continue;
    const value = fresh.getAttribute(name);
    if (value === null) old.removeAttribute(name);
    else if (value !== old.getAttribute(name)) old.setAttribute(name, value);
  }
}

// keyOf is the same for two elements that stand for one thing.
function keyOf(element) {
  return `${element.localName} ${element.getAttribute("id") ?? element.getAttribute("name") ?? element.getAttribute("action")}`;
}

function updateChildren(old, fresh) {
  const unused = new Map();
  for (const child of old.children) {
    if (!unused.has(keyOf(child))) unused.set(keyOf(child), []);
    unused.get(keyOf(child)).push(child);
  }
  const matches = new Map([...fresh.children].map((child) => [child, unused.get(keyOf(child))?.shift()]));
  for (const child of [...unused.values()].flat()) child.remove();

  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const match = matches.get(child);
    if (match) {
      while (next.nodeType === Node.TEXT_NODE) next = discard(next);
      if (match.contains(document.activeElement)) { // moving it would take its focus, so the others move
        const passed = [];
        for (; next !== match; next = next.nextSibling) passed.push(next);
        match.after(...passed);
      } else if (match !== next) {
        old.insertBefore(match, next);
      }
      next = match.nextSibling;
      update(match, child);
    } else if (child.nodeType === Node.TEXT_NODE && next?.nodeType === Node.TEXT_NODE) {
      setText(next, child.data);
      next = next.nextSibling;
    } else {
      old.insertBefore(child, next);
    }
  }
  while (next) next = discard(next);
}

function discard(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

// defaultOf is what the hub says a field holds. It is undefined for any other element.
function defaultOf(field) {
  if (field.matches("select")) return [...field.options].filter((option) => option.defaultSelected).map((option) => option.value).join();
  if (field.matches("input, textarea")) return field.defaultValue + field.defaultChecked;
}

export function showDefault(field) {
  if (field.matches("select")) for (const option of field.options) option.selected = option.defaultSelected;
  else if (field.matches("[type=checkbox], [type=radio]")) field.checked = field.defaultChecked;
  else if (field.value !== field.defaultValue) field.value = field.defaultValue;
}

// restoreEdits gives a form that has come back the fields that were being filled in when it went.
function restoreEdits(region) {
  const form = (field) => field.closest("form") && keyOf(field.closest("form"));
  for (const field of edited) {
    if (field.isConnected) continue;
    const twins = [...region.querySelectorAll(field.localName)]
      .filter((other) => keyOf(other) === keyOf(field) && form(other) === form(field));
    if (twins.length === 1) twins[0].replaceWith(field);
  }
}
