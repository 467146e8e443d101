// The tabs under the plots, and the open one's blocks. Everything is set as text, never as markup.

function make(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties)
  made.append(...children)
  return made
}

// An element's name lets it take the focus back when its block is redrawn.
function named(made, name) {
  made.dataset.name = name
  return made
}

function button(label, onclick, name = label) {
  return named(make("button", {type: "button", onclick}, label), name)
}

function keyEntry({label, form, color, width, dash}) {
  const sample = make("i")
  if (form in OPACITY) Object.assign(sample.style, {height: "12px", background: color, opacity: OPACITY[form]})
  else sample.style.borderTop = `${width}px ${dash.length ? "dashed" : "solid"} ${color}`
  return make("span", {}, sample, label)
}

const BUILDERS = {
  heading: ({text}) => make("h3", {}, text),
  text: ({text}) => make("p", {}, text),
  help: ({text}) => make("p", {className: "help"}, text),
  problem: ({text}) => make("p", {className: "problem", role: "alert"}, text),

  table({title, header, rows, words, trades}, send) {
    const cell = (tag, content, k) => make(tag, {className: words.includes(k) ? "words" : ""}, content)
    const link = (text, r) => button(text, () => send({go: trades[r]}), `${title} ${trades[r]}`)
    const line = (cells, r) => cells.map((text, k) => cell("td", trades && !k ? link(text, r) : text, k))
    const lines = [header.map((text, k) => cell("th", text, k)), ...rows.map(line)]
    const table = make("table", {ariaLabel: title}, ...lines.map(cells => make("tr", {}, ...cells)))
    return named(make("div", {className: "rows", tabIndex: 0}, table), title)
  },

  chart(chart) {
    const figure = make("figure", {}, make("figcaption", {}, chart.title))
    const svg = shape("svg", {role: "img", "aria-label": chart.title}, figure)
    figure.append(make("div", {className: "key"}, ...chart.series.filter(s => s.label).map(keyEntry)))
    figure.draw = () => drawChart(svg, chart)
    return figure
  },

  choice({name, label, options, value}, send) {
    const select = make("select", {ariaLabel: label}, ...options.map(([key, text]) => new Option(text, key)))
    Object.assign(select, {value, onchange: () => send({choose: name, value: select.value})})
    return make("label", {}, label, named(select, name))
  },

  field({name, label, example, value}, send) {
    const input = make("input", {value, placeholder: example, maxLength: 200})
    input.onchange = () => send({choose: name, value: input.value})
    return make("label", {}, label, named(input, name))
  },

  actions: ({messages}, send) =>
    make("div", {className: "actions"}, ...messages.map(([label, message]) => button(label, () => send(message)))),

  download({label, filename, content}) {
    function save() {
      const href = URL.createObjectURL(new Blob([content], {type: "text/csv"}))
      make("a", {href, download: filename}).click()
      setTimeout(() => URL.revokeObjectURL(href), 60_000)
    }
    return make("div", {className: "actions"}, button(label, save))
  },
}

export function render({model, el}) {
  const send = message => model.send_msg(message)
  const sheet = make("section", {className: "sheet"})
  const tabs = model.topics.map(topic => button(topic, () => send({toggle: topic})))
  const bar = make("div", {className: "topics", role: "group", ariaLabel: "Explanations"}, ...tabs)
  const root = make("div", {className: "explain"}, bar, sheet)
  el.append(root)

  // Blocks that have not changed stay in place, so typing, scrolling and open menus survive play.
  function fill(blocks) {
    const focused = sheet.querySelector(":focus")?.dataset.name
    const scrolls = new Map([...sheet.children].map(node => [node.dataset.name, [node.scrollLeft, node.scrollTop]]))
    const spare = [...sheet.children]
    const fresh = []
    const nodes = blocks.map(block => {
      const source = JSON.stringify(block)
      const known = spare.findIndex(node => node.source === source)
      if (known >= 0) return spare.splice(known, 1)[0]
      fresh.push(Object.assign(BUILDERS[block.kind](block, send), {source}))
      return fresh.at(-1)
    })
    spare.forEach(node => node.remove())
    nodes.forEach((node, k) => sheet.children[k] === node || sheet.insertBefore(node, sheet.children[k] ?? null))
    for (const node of fresh) if (node.dataset.name) node.scrollTo(...scrolls.get(node.dataset.name) ?? [0, 0])
    drawCharts()
    const again = [...sheet.querySelectorAll("[data-name]")].find(node => node.dataset.name === focused)
    again?.focus({preventScroll: true})
  }

  function drawCharts() {
    for (const node of sheet.children) node.draw?.()
  }

  let pressed = false
  function draw() {
    if (pressed) return  // A click on a block that is replaced under it would be lost.
    const {topic, blocks} = model.state
    const isOpening = topic && sheet.hidden
    tabs.forEach(tab => { tab.ariaExpanded = tab.textContent === topic })
    Object.assign(sheet, {hidden: !topic, ariaLabel: topic})
    fill(blocks)
    if (isOpening) root.scrollIntoView({block: "nearest", behavior: "smooth"})
  }
  sheet.addEventListener("pointerdown", event => { pressed = Boolean(event.target.closest("button")) })
  for (const end of ["pointerup", "pointercancel", "pointerleave"]) {
    sheet.addEventListener(end, () => pressed && setTimeout(() => { pressed = false; draw() }))
  }
  new ResizeObserver(drawCharts).observe(sheet)
  model.on("state", draw)
  draw()
}
