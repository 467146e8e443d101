// A batch's days, month by month and symbol by symbol, and their evidence pooled by kind of news.
// Whatever comes from the result is set as text.

const WORDS = ["weak", "positive", "strong", "decisive"]
const SIGNS = {approximate: "~", failed: "×", unfinished: ""}
const UNTESTED = "cannot be tested"
const MOST_LISTED = 100
const MOVES = {ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0]}
const byName = new Intl.Collator(undefined, {numeric: true}).compare

function element(tag, parent, className = "", textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), {className, textContent}))
}

function spelled(date, parts) {
  return new Date(date).toLocaleDateString("en-GB", {...parts, timeZone: "UTC"})
}

// Every weekday, so that a missing day shows as a gap, and those other days that have a row.
function daysOf(month, used) {
  const days = []
  for (const day = new Date(`${month}-01`); day.toISOString().startsWith(month); day.setUTCDate(day.getUTCDate() + 1)) {
    const date = day.toISOString().slice(0, 10)
    if (day.getUTCDay() % 6 || used.has(date)) days.push({date, monday: day.getUTCDay() === 1})
  }
  return days
}

function describe(sheet, at) {
  const {lanes, dates, news, values, shades, statuses, untested} = sheet
  const day = spelled(dates[at], {weekday: "short", day: "numeric", month: "short", year: "numeric"})
  const side = shades[at] > 0 ? sheet.favoured : sheet.against
  const verdict = shades[at] ? `${WORDS[Math.abs(shades[at])]} for ${side}` : WORDS[0]
  const figure = untested[at] ? UNTESTED : values[at] && `${sheet.factor} = ${values[at]}, ${verdict}`
  const status = statuses[at] !== "ok" && statuses[at]
  return [`${lanes[at]}, ${day}`, news[at] || (values[at] && "no news"), figure, status].filter(Boolean).join(" · ")
}

function drawKey(root, sheet) {
  const key = element("div", root, "key")
  const scale = element("span", key, "entry")
  element("span", scale, "", `Decisive for ${sheet.against}`)
  const swatches = element("span", scale, "swatches")
  for (let shade = -3; shade <= 3; shade++) {
    element("span", swatches, `cell shade${shade}`).title = WORDS[Math.abs(shade)]
  }
  element("span", scale, "", `for ${sheet.favoured}`)
  element("span", key, "", "Steps at Bayes factors of 3, 20 and 150")
  element("span", key, "", "● news")
  const explain = (className, sign, meaning) => {
    const entry = element("span", key, "entry")
    element("span", entry, `cell shade0 ${className}`, sign)
    element("span", entry, "", meaning)
  }
  if (sheet.untested.includes(true)) explain("untested", "", UNTESTED)
  for (const [status, sign] of Object.entries(SIGNS)) {
    if (sheet.statuses.includes(status)) explain(status, sign, status)
  }
}

// Returns each day's cell, by its place in the sheet's lists.
function drawMonths(root, sheet) {
  const cells = new Map()
  const places = sheet.dates.map((_, at) => at).filter(at => sheet.dates[at])
  const months = Map.groupBy(places, at => sheet.dates[at].slice(0, 7))
  const longest = sheet.lanes.reduce((most, lane) => Math.max(most, lane.length), 0)
  root.style.setProperty("--label", `${Math.min(longest, 11) + 2}ch`)
  for (const month of [...months.keys()].sort()) {
    const byDate = Map.groupBy(months.get(month), at => sheet.dates[at])
    const byLane = Map.groupBy(months.get(month), at => sheet.lanes[at])
    const days = daysOf(month, byDate)
    const block = element("section", root, "month")
    block.style.setProperty("--days", Math.max(23, days.length))
    block.style.setProperty("--lanes", byLane.size)
    const head = element("header", block)
    element("h3", head, "", spelled(`${month}-01`, {month: "long", year: "numeric"}))
    const [numbers, marks] = [element("div", head, "lane numbers"), element("div", head, "lane dots")]
    for (const line of [numbers, marks]) element("span", line)
    for (const {date, monday} of days) {
      const kinds = new Set((byDate.get(date) ?? []).map(at => sheet.news[at]).filter(Boolean))
      element("span", numbers, "", monday ? +date.slice(8) : "")
      element("span", marks, "", kinds.size ? "●" : "").title = [...kinds].join(", ")
    }
    const columns = new Map(days.map(({date}, k) => [date, k + 2]))
    for (const lane of [...byLane.keys()].sort(byName)) {
      const line = element("div", block, "lane")
      element("span", line, "symbol", lane).title = lane
      for (const at of byLane.get(lane).sort((a, b) => byName(sheet.dates[a], sheet.dates[b]))) {
        const status = sheet.statuses[at]
        const cell = element("button", line, `cell shade${sheet.shades[at]} ${status}`, SIGNS[status])
        Object.assign(cell, {at, tabIndex: cells.size ? -1 : 0, ariaLabel: `${lane} ${sheet.dates[at]}`})
        cell.classList.toggle("untested", sheet.untested[at])
        cell.style.gridColumn = columns.get(sheet.dates[at])
        cells.set(at, cell)
      }
    }
  }
  return cells
}

// The nearest cell in that direction: along a symbol's days, or across a day's symbols.
function neighbour(sheet, cells, from, [down, right]) {
  const [same, along] = right ? [sheet.lanes, sheet.dates] : [sheet.dates, sheet.lanes]
  const line = [...cells.keys()].filter(at => same[at] === same[from])
  line.sort((a, b) => byName(along[a], along[b]))
  return cells.get(line[line.indexOf(from) + down + right])
}

function drawPooled(root, sheet, pick) {
  const {factor, favoured, against} = sheet
  element("h2", root, "", "Pooled by kind of news")
  element("p", root, "", (
    `Each row adds up its days' ${factor}, which weighs ${favoured} on all of them against ${against} on all ` +
    "of them, if the days are independent. Symbols that move together are not, and one day can carry " +
    "a sum, so read the median and the counts too. A day with several kinds counts in each. " +
    "Press a kind to pick out its days."
  ))
  const frame = Object.assign(element("div", root, "table wide pooled"), {tabIndex: 0})
  const table = element("table", frame)
  const head = element("tr", table)
  const titles = [
    "News", "Days", `Sum of ${factor}`, "Numerical error", "Evidence", "Median day", `Days decisive for ${favoured}`,
    `Days decisive for ${against}`, "With other news", "Approximate", "Failed or unfinished",
  ]
  for (const title of titles) element("th", head, "", title)
  return sheet.pooled.map(({kind, shade, cells}) => {
    const line = element("tr", table)
    const button = element("button", element("td", line), "link", kind)
    button.onclick = () => pick(kind)
    const [, , , verdict] = cells.map(cell => element("td", line, cell === "0" ? "none" : "", cell))
    const look = verdict.textContent === UNTESTED ? "untested" : `shade${shade}`
    if (verdict.textContent) verdict.prepend(element("span", verdict, `cell ${look}`))
    return button
  })
}

function drawAside(root, {aside}, open) {
  if (!aside.length) return
  const details = Object.assign(element("details", root), {open: aside.length <= 3})
  element("summary", details, "", `Failed, or with no date: ${aside.length.toLocaleString("en")}`)
  const list = element("ul", details)
  for (const [row, name, reason] of aside.slice(0, MOST_LISTED)) {
    const item = element("li", list)
    element("button", item, "link", name).onclick = () => open(row)
    item.append(`: ${reason}`)
  }
  if (aside.length > MOST_LISTED) element("li", list, "", "The result's file lists the rest.")
}

export function render({model, el}) {
  const root = element("div", el, "days")
  let shown = {}  // What the user has picked, which lasts until another result is opened.
  let months, cells

  function draw() {
    const sheet = JSON.parse(model.sheet)
    const scrolled = sheet.id === shown.id ? months.scrollTop : 0
    if (sheet.id !== shown.id) shown = {id: sheet.id}
    root.replaceChildren()
    const top = element("div", root, "heading")
    element("span", top, "title", sheet.title)
    element("span", top, "status", sheet.tally)
    element("h2", root, "question", sheet.question)
    if (sheet.about) element("p", root, "", sheet.about)
    if (sheet.repeats) {
      element("p", root, "", `Rows that repeat a day: ${sheet.repeats}. The sums count each.`)
    }
    drawKey(root, sheet)
    const hint = "Press a day to replay it."
    const pointed = Object.assign(element("div", root, "pointed", hint), {ariaLive: "polite"})
    months = element("div", root, "months")
    cells = drawMonths(months, sheet)
    months.scrollTop = scrolled

    function mark() {
      const group = Object.hasOwn(sheet.groups, shown.kind) && new Set(sheet.groups[shown.kind])
      for (const [at, cell] of cells) {
        cell.classList.toggle("faint", group && !group.has(sheet.rows[at]))
        cell.classList.toggle("open", sheet.rows[at] === shown.row)
      }
      for (const button of kinds) button.ariaPressed = button.textContent === shown.kind
    }
    function open(row) {
      shown.row = row
      mark()
      model.send_msg({id: sheet.id, row})
    }
    const kinds = drawPooled(root, sheet, kind => {
      shown.kind = kind === shown.kind ? undefined : kind
      mark()
      months.scrollIntoView({block: "nearest", behavior: "smooth"})
    })
    drawAside(root, sheet, open)
    mark()

    const point = ({target: {at}}) => { pointed.textContent = at === undefined ? hint : describe(sheet, at) }
    for (const name of ["pointerover", "pointerleave", "focusin"]) months.addEventListener(name, point)
    months.onclick = ({target: {at}}) => at === undefined || open(sheet.rows[at])
    months.onkeydown = event => {
      if (!MOVES[event.key] || event.target.at === undefined) return
      event.preventDefault()
      neighbour(sheet, cells, event.target.at, MOVES[event.key])?.focus()
    }
  }

  function comeBack() {
    root.scrollIntoView({behavior: "smooth"})
    root.querySelector(".open")?.focus({preventScroll: true})
  }
  addEventListener("show-calendar", comeBack)
  model.on("remove", () => removeEventListener("show-calendar", comeBack))
  model.on("sheet", draw)
  draw()
}
