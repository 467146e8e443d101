// A slider that follows the replay, except while it is held.

export function render({model, el}) {
  const root = document.createElement("div")
  const slider = document.createElement("input")
  const caption = document.createElement("span")
  root.className = "scrubber"
  Object.assign(slider, {type: "range", min: 1, step: 1})
  slider.setAttribute("aria-label", "Position in the replay")
  root.append(slider, caption)
  el.append(root)

  let held = false
  let sending = null
  function send() {
    clearTimeout(sending)
    sending = null
    model.send_msg(slider.valueAsNumber)
  }
  function draw() {
    const {position = 1, length = 1, text = ""} = model.state
    caption.textContent = text
    slider.setAttribute("aria-valuetext", text)
    if (!held && sending === null) Object.assign(slider, {max: length, value: position})
  }
  slider.addEventListener("pointerdown", () => { held = true })
  for (const end of ["pointerup", "pointercancel"]) slider.addEventListener(end, () => { held = false })
  slider.addEventListener("input", () => { sending ??= setTimeout(send, 80) })
  slider.addEventListener("change", send)
  model.on("state", draw)
  draw()
}
