// Small helpers for building nodes. Text only ever enters the page as text nodes.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 */
export function el(tag, className = "", ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child != null && child !== false));
  return node;
}

/** @type {<Node extends Element>(node: Node, attributes: object) => Node} */
export function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

export function button(className, onClick, ...children) {
  const node = el("button", className, ...children);
  node.addEventListener("click", onClick);
  return node;
}

/** @param {Shape.Label} label Ordinary text in turn with marks for what would be invisible. */
export function drawLabel(label, className = "text") {
  const parts = label.map((part, index) => (index % 2 ? el("span", "mark", part) : part || null));
  return el("span", className, ...parts);
}

export function segmented(name, options, initial, onChoose) {
  const group = withAttributes(el("div", "segmented"), { role: "group", "aria-label": name });
  const choose = (chosen) => {
    for (const [index, node] of [...group.children].entries())
      node.setAttribute("aria-pressed", String(index === chosen));
  };
  options.forEach((option, index) => {
    const onClick = () => {
      choose(index);
      onChoose(index);
    };
    group.append(button("", onClick, option));
  });
  choose(initial);
  return group;
}

// Give `parent` these children. Those that stay aren't moved, so they keep focus and their layout.
export function arrange(parent, nodes) {
  const staying = new Set(nodes);
  for (const child of [...parent.children]) if (!staying.has(child)) child.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

// `getText` may fail, and `report` then gets the reason.
export function copyButton(name, getText, report) {
  const node = button("plain", copy, name);
  async function copy() {
    try {
      if (!navigator.clipboard) throw new Error("Copying needs HTTPS or localhost.");
      await navigator.clipboard.writeText(await getText());
      node.textContent = "Copied";
      setTimeout(() => (node.textContent = name), 1200);
    } catch (error) {
      report(error.message);
    }
  }
  return node;
}

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export const notice = (...children) => el("p", "notice", ...children);

const wholeNumbers = new Intl.NumberFormat("en-US");
export const grouped = (value) => wholeNumbers.format(value);
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
export const counted = (count, unit) => `${grouped(count)} ${count === 1 ? unit : `${unit}s`}`;
