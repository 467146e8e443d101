// Series by covariate, shaded by the probability that it acts. Names are set as text.

function element(tag, parent, textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), {textContent}))
}

export function render({model, el}) {
  const root = element("div", el)

  function draw() {
    const {covariates = [], rows = [], stale} = model.state
    root.className = `table wide map ${stale ? "stale" : ""}`
    root.replaceChildren()
    if (!rows.length) return
    const table = element("table", root)
    const hint = rows.length > 1 ? " Press a series to play it." : ""
    element("caption", table, `The probability that each covariate drives each series.${hint}`)
    const head = element("tr", table)
    element("th", head, "Series")
    for (const name of covariates) element("th", head, name).className = "cell"
    for (const title of ["Best set", ...(rows[0].truth ? ["True set"] : [])]) element("th", head, title)
    for (const {series, chances, best, truth, shown} of rows) {
      const line = element("tr", table)
      const button = element("button", element("td", line), series)
      button.setAttribute("aria-pressed", shown)
      button.onclick = () => model.send_msg(series)
      for (const chance of chances) {
        const cell = element("td", line, chance.toFixed(2))
        cell.className = "cell"
        cell.style.background = `rgb(31 95 153 / ${chance})`
        if (chance > 0.65) cell.style.color = "#fff"
      }
      for (const set of [best, ...(truth ? [truth] : [])]) element("td", line, set)
    }
  }
  model.on("state", draw)
  draw()
}
