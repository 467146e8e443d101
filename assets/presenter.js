// The presenter's keys and type size, and the theme. It draws nothing.

const TYPED_IN = "input:not([type=range], [type=checkbox]), textarea, [contenteditable], [role=combobox]"
const MENUS = "[role=menu], [role=listbox], [role=dialog]"
const CONTROLS = "input, button, a, summary, [role=button], [role=tab], [role=grid], .tabulator"
const SIZES = ["axis_label_text_font_size", "major_label_text_font_size", "text_font_size"]
const guarded = new WeakSet()

// A change of theme gives the plots' type the theme's own sizes, in em. Ours, in px, are put back.
function guardSizes() {
  const sizes = [...Bokeh.documents[0].all_models].flatMap(part => SIZES.map(name => part.properties[name]))
  for (const size of sizes.filter(size => size && !guarded.has(size))) {
    let kept = size.get_value()
    guarded.add(size)
    size.change.connect(() => {
      if (/em$/.test(size.get_value()) && /px$/.test(kept)) size.obj[size.attr] = kept
      else kept = size.get_value()
    })
  }
}

export function render({model}) {
  const page = Bokeh.documents[0].roots().find(root => root.data && "dark_theme" in root.data).data
  page.properties.dark_theme.change.connect(guardSizes)
  const isAskedFor = new URLSearchParams(location.search).has("theme")
  if (!isAskedFor && matchMedia("(prefers-color-scheme: dark)").matches) page.dark_theme = true

  let byPointer = false
  function pressed(event) {
    if (event.key === "Tab") byPointer = false
    const path = event.composedPath()
    const isIn = selector => path.some(node => node.matches?.(selector))
    if (event.ctrlKey || event.metaKey || event.altKey || isIn(TYPED_IN) || isIn(MENUS)) return
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key
    if (key !== "p" && !(model.presenting && (key === "d" || model.shortcuts.includes(key)))) return
    // A control keeps the keys that work it, unless it is a button that was merely clicked last.
    if (/^( |Arrow.*|Home|End|Page.*)$/.test(key) && isIn(CONTROLS)) {
      const isButton = path[0].matches("button:not([role=tab]), [type=checkbox]")
      if (!isButton || (key === " " && !byPointer)) return
      if (byPointer) path[0].blur()
    }
    event.preventDefault()
    if (event.repeat && !/^(Arrow|Page)/.test(key)) return
    if (key === "d") page.dark_theme = !page.dark_theme
    else model.send_msg({key, shift: event.shiftKey})
  }

  function resize() {
    // The type grows with the window, so that a wall shows the same at any resolution.
    const fitting = Math.min(Math.max(Math.min(innerWidth / 900, innerHeight / 540), 1.15), 4)
    model.scale = model.presenting ? Math.round(fitting * 20) / 20 : 1
    model.is_narrow = innerWidth < 900
    document.documentElement.style.setProperty("--type", model.scale)
  }

  const listening = new AbortController()
  const {signal} = listening
  addEventListener("keydown", pressed, {signal})
  addEventListener("pointerdown", () => { byPointer = true }, {signal, capture: true})
  addEventListener("resize", resize, {signal})
  model.on("presenting", resize)
  model.on("remove", () => listening.abort())
  resize()
}
