// The verdict, legend, progress and notes. Everything is set as text, never as markup.

function element(tag, className, parent) {
  const made = document.createElement(tag)
  made.className = className
  parent.append(made)
  return made
}

function swatch(parent, {color, width, dash, sign}) {
  if (sign) {
    Object.assign(element("b", "sign", parent), {textContent: sign}).style.color = color
    return
  }
  const mark = element("span", width ? "line" : "shade", parent)
  if (width) mark.style.borderTop = `${width}px ${dash ? "dashed" : "solid"} ${color}`
  else mark.style.background = color
}

// Bokeh takes a button held for 0.3 s for a long press, and then ignores the drag that follows.
function allowSlowDrags() {
  try {
    Bokeh.require("core/ui_gestures").UIGestures.press_threshold = 60_000
  } catch {
    // Another version of Bokeh. Quick drags still work.
  }
}

export function render({model, el}) {
  allowSlowDrags()
  const root = element("div", "readout", el)
  const heading = element("div", "heading", root)
  const title = element("span", "title", heading)
  const zone = element("span", "zone", heading)
  const status = element("span", "status", heading)
  const bar = element("progress", "bar", heading)
  const verdict = element("p", "verdict", root)
  const placebo = element("p", "placebo", root)
  const caveat = element("p", "caveat", root)
  const legend = element("div", "legend", root)
  bar.setAttribute("aria-label", "Progress of the filter")

  function draw() {
    const state = model.state
    title.textContent = state.title
    zone.textContent = state.zone
    status.textContent = state.status
    bar.hidden = state.progress == null
    bar.value = state.progress ?? 0
    verdict.textContent = state.verdict
    placebo.textContent = state.placebo ?? ""
    placebo.hidden = state.placebo == null
    caveat.textContent = state.caveat
    legend.replaceChildren()
    for (const entry of state.legend ?? []) {
      const item = element("span", "entry", legend)
      swatch(item, entry)
      element("span", "label", item).textContent = entry.label
      if (entry.width && !entry.faint) element("b", "chance", item).textContent = entry.chance
      item.classList.toggle("faint", Boolean(entry.faint))
    }
  }

  const [page] = Bokeh.documents
  page.on_event("client_reconnected", draw)
  page.on_event("connection_lost", () => {
    verdict.textContent = "The server cannot be reached. Start it again, and reload this page."
  })
  model.on("state", draw)
  draw()
}
