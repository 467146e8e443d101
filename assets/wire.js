// Applies the frames of views/wire.py to the page's models, and tells the server nothing of it.

const ARRAYS = {float32: Float32Array, float64: Float64Array}
const QUIETLY = {sync: false, check_eq: false}
const TWO_PAINTS = 34, LONGEST_REST = 300  // Milliseconds.

const nextPaint = () => new Promise(requestAnimationFrame)

function unpacked(column) {
  if (Array.isArray(column)) return column
  const text = atob(column.bytes)
  const bytes = new Uint8Array(text.length)
  for (let k = 0; k < text.length; k++) bytes[k] = text.charCodeAt(k)
  return new ARRAYS[column.type](bytes.buffer)
}

function joined(old, more) {
  if (Array.isArray(more)) return [...old, ...more]
  const whole = new more.constructor(old.length + more.length)
  whole.set(old)
  whole.set(more, old.length)
  return whole
}

function edited(data, {keep, columns}) {
  const kept = Object.entries(keep ? data : {}).map(([name, old]) => [name, old.slice(0, keep)])
  const result = Object.fromEntries(kept)
  for (const [name, column] of Object.entries(columns)) {
    result[name] = joined(result[name] ?? [], unpacked(column))
  }
  return result
}

// A bundle has a row for each slot, and draws the columns such as `height_2` as its lines.
function fillBundle(bundle, data) {
  const slots = [...bundle.data.color.keys()]
  const lines = slots.map(slot => data[`${bundle.tags[1]}_${slot}`] ?? [])
  const xs = lines.map(line => line.length ? data.x : [])
  bundle.setv({data: {...bundle.data, xs, ys: lines}}, QUIETLY)
}

function apply(page, tables, frames) {
  const models = [...page.all_models]
  const edits = frames.flatMap(frame => frame.edits)
  for (const edit of edits) tables[edit.source] = edited(tables[edit.source] ?? {}, edit)
  for (const id of new Set(edits.map(edit => edit.source))) {
    page.get_model_by_id(id)?.setv({data: tables[id]}, QUIETLY)  // Only bundles may draw it.
    for (const model of models) if (model.tags?.[0] === id) fillBundle(model, tables[id])
  }
  for (const model of models.filter(model => model.channel)) {
    const changes = frames.map(frame => frame.states[model.channel]).filter(Boolean)
    if (changes.length) model.setv({state: Object.assign({}, model.state, ...changes)}, QUIETLY)
  }
}

export function render({model}) {
  const [page] = Bokeh.documents
  const tables = {}
  const waiting = []
  let drawing = null
  let connected = true
  let isHeard = false

  // A slow browser draws several frames as one, and rests so that its controls still answer.
  // A hidden one draws none, and so is sent no more.
  async function draw() {
    while (waiting.length) {
      const began = await nextPaint()
      const frames = waiting.splice(0)
      apply(page, tables, frames)
      const isAskedFor = frames.some(({number}) => number % model.answered_every === 0)
      if (connected && isAskedFor) model.send_msg({seen: frames.at(-1).number})
      await nextPaint()
      const late = await nextPaint() - began - TWO_PAINTS
      await new Promise(resolve => setTimeout(resolve, Math.min(late, LONGEST_REST)))
    }
  }
  model.on("msg:custom", text => {
    isHeard = true
    waiting.push(JSON.parse(text))
    drawing ??= draw().finally(() => { drawing = null })
  })

  // The first request may be sent before the page is listening.
  const ask = () => connected && !isHeard && model.send_msg({width: innerWidth})
  const again = setInterval(ask, 500)
  page.on_event("connection_lost", () => { connected = false })
  page.on_event("client_reconnected", () => { connected = true; isHeard = false })
  model.on("remove", () => clearInterval(again))
  ask()
}
