// Saves the files that the server sends, and shows a link under this page's own address.

function save(name, parts) {
  const href = URL.createObjectURL(new Blob(parts))
  Object.assign(document.createElement("a"), {download: name, href}).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}

function decoded(base64) {
  const text = atob(base64)
  const bytes = new Uint8Array(text.length)
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i)
  return bytes
}

export function render({model, el}) {
  const field = Object.assign(document.createElement("input"), {readOnly: true, hidden: true})
  field.setAttribute("aria-label", "Link")
  field.style.cssText = "box-sizing: border-box; width: 100%; padding: 8px; font: inherit;" +
    "color: inherit; background: none; border: 1px solid #8888; border-radius: 4px"
  field.onfocus = () => field.select()
  el.append(field)

  const files = new Map()
  model.on("msg:custom", ({query, file, part, name}) => {
    if (query !== undefined) {
      field.hidden = !query
      if (!query) return
      field.value = `${location.origin}${location.pathname}?${query}`
      field.focus()
      // Browsers keep the clipboard from pages on plain HTTP, where the field is left selected.
      navigator.clipboard?.writeText(field.value).catch(() => {})
    } else if (name === undefined) {
      files.set(file, [...(files.get(file) ?? []), decoded(part)])
    } else {
      save(name, files.get(file) ?? [])
      files.delete(file)
    }
  })
}
