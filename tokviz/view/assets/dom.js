// Small helpers for building nodes. Text only ever enters the page as text nodes.

export function el(tag, className = "", ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child != null && child !== false));
  return node;
}

export function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

export function button(className, onClick, ...children) {
  const node = el("button", className, ...children);
  node.addEventListener("click", onClick);
  return node;
}

// A label alternates ordinary text with marks for what would be invisible.
export function drawLabel(label, className = "text") {
  const parts = label.map((part, index) => (index % 2 ? el("span", "mark", part) : part || null));
  return el("span", className, ...parts);
}

export function segmented(name, options, initial, onChoose) {
  const group = withAttributes(el("div", "segmented"), { role: "group", "aria-label": name });
  const choose = (chosen) =>
    [...group.children].forEach((node, index) =>
      node.setAttribute("aria-pressed", index === chosen),
    );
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

const wholeNumbers = new Intl.NumberFormat("en-US");
export const grouped = (value) => wholeNumbers.format(value);
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
