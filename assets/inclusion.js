// A bar for each covariate: the probability that it acts. Names are set as text.

function element(tag, className, parent, textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), {className, textContent}))
}

export function render({model, el}) {
  const root = element("div", "readout legend inclusion", el)

  function draw() {
    root.replaceChildren()
    element("span", "caption", root, "Probability that it acts:")
    for (const {name, color, share, text} of model.state.covariates ?? []) {
      const entry = element("span", "entry", root)
      element("span", "line", entry).style.borderTop = `3px solid ${color}`
      element("span", "label", entry, name)
      const fill = element("span", "fill", element("span", "track", entry))
      Object.assign(fill.style, {width: `${100 * share}%`, background: color})
      element("b", "chance", entry, text)
    }
  }
  model.on("state", draw)
  draw()
}
