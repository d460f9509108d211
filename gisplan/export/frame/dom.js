// Builds elements. Text always goes in as text, so a name can never become markup.

const SVG = "http://www.w3.org/2000/svg";

/** el("p.note", {title: "x", onclick}, "text", child). Null and false children are left out. */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return fill(element, attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS(SVG, tag), attributes, children);
}

export const byId = (id) => document.getElementById(id);

const present = (value) => value !== null && value !== undefined && value !== false;

/** Replaces an element's children, on the same terms as `el`. */
export function setChildren(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(present));
}

/** Draws panels afresh without taking the keyboard's place from it. Their controls need ids. */
export function keepingFocus(draw) {
  const { id } = document.activeElement;
  draw();
  if (id) byId(id)?.focus({ preventScroll: true });
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (present(value)) element.setAttribute(name, value === true ? "" : value);
  }
  setChildren(element, children);
  return element;
}
