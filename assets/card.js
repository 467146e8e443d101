// A lesson or a mystery. Everything is set as text, never as markup.

function element(tag, className, parent) {
  const made = Object.assign(document.createElement(tag), {className})
  parent.append(made)
  return made
}

export function render({model, el}) {
  const root = element("section", "card", el)
  const top = element("div", "top", root)
  const title = element("h2", "", top)
  const close = element("button", "close", top)
  const words = element("div", "words", root)
  const controls = element("div", "controls", root)
  const dial = element("label", "dial", controls)
  const slider = element("input", "", dial)
  const setting = element("span", "", dial)
  const buttons = element("div", "buttons", controls)
  title.tabIndex = -1
  close.textContent = "×"
  close.setAttribute("aria-label", "Close the card")
  close.onclick = () => model.send_msg({close: true})
  words.setAttribute("aria-live", "polite")
  Object.assign(slider, {type: "range", min: 0, step: 1})
  slider.oninput = showSetting
  slider.onchange = () => model.send_msg({dial: slider.valueAsNumber})

  function showSetting() {
    const {label, stops} = model.state.dial
    setting.textContent = `${label}: ${stops[slider.valueAsNumber]}`
    slider.setAttribute("aria-valuetext", stops[slider.valueAsNumber])
  }

  let drawn = {}
  function draw() {
    const state = model.state
    const differs = part => JSON.stringify(state[part]) !== JSON.stringify(drawn[part])
    const hadFocus = root.matches(":focus-within")
    root.hidden = !state.title
    close.style.visibility = state.stays ? "hidden" : ""
    title.textContent = state.title ?? ""
    if (differs("lines")) {
      words.replaceChildren()
      for (const [lead, text] of state.lines ?? []) {
        const line = element("p", "", words)
        if (lead) element("b", "", line).textContent = `${lead} `
        line.append(text)
      }
    }
    if (differs("buttons")) {
      buttons.replaceChildren()
      for (const label of state.buttons ?? []) {
        const button = element("button", "", buttons)
        button.textContent = label
        button.onclick = () => model.send_msg({press: label})
      }
    }
    dial.hidden = !state.dial
    if (state.dial && differs("dial")) {
      slider.max = state.dial.stops.length - 1
      if (state.dial.at !== null) slider.value = state.dial.at
      showSetting()
      if (state.dial.at === null) setting.textContent = `${state.dial.label}: set elsewhere`
    }
    // The keyboard's place must not be lost with a button that has gone.
    const isNew = state.title && differs("title")
    if (isNew || (hadFocus && !root.matches(":focus-within"))) setTimeout(() => title.focus())
    drawn = state
  }

  // The plots give up this much height, so that they stay in view.
  const setHeight = pixels => document.documentElement.style.setProperty("--card", `${pixels}px`)
  const observer = new ResizeObserver(() => requestAnimationFrame(() => setHeight(root.offsetHeight)))
  observer.observe(root)
  model.on("remove", () => observer.disconnect())
  model.on("state", draw)
  draw()
}
