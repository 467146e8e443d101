// The marked news, each with a button that removes it. Everything is set as text, never as markup.

export function render({model, el}) {
  const list = Object.assign(document.createElement("ul"), {className: "marks"})
  el.append(list)

  function item({label, detail}) {
    const [row, words, small, remove] = ["li", "span", "small", "button"].map(
      tag => document.createElement(tag))
    small.textContent = detail
    words.append(label, small)
    remove.textContent = "×"
    remove.title = "Remove"
    remove.setAttribute("aria-label", `Remove ${label}`)
    remove.onclick = () => model.send_msg({label, detail})
    row.append(words, remove)
    return row
  }

  const draw = () => list.replaceChildren(...model.marks.map(item))
  model.on("marks", draw)
  draw()
}
