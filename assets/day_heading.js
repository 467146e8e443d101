// The heading of the day that is replayed under the calendar, with the way back.

export function render({model, el}) {
  const root = Object.assign(document.createElement("div"), {className: "days day"})
  const title = document.createElement("h2")
  const back = Object.assign(document.createElement("button"), {textContent: "↑ Calendar"})
  back.onclick = () => dispatchEvent(new Event("show-calendar"))
  root.append(title, back)
  el.append(root)

  function draw() {
    title.textContent = model.text
    root.hidden = !model.text
  }
  model.on("text", draw)
  // The plots under it need a moment to take up their room.
  model.on("visits", () => setTimeout(() => root.scrollIntoView({behavior: "smooth"}), 200))
  draw()
}
