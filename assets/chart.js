// Draws a chart block (views/explain/blocks.py) as SVG, at the size its element has now.

const HEIGHT = 230  // In its own units, so that a taller element has larger type.
const MARGIN = {left: 58, right: 16, top: 16, bottom: 38}
const OPACITY = {band: 0.22, bars: 0.8}

function shape(tag, attributes, parent, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag)
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value)
  made.textContent = text
  parent.append(made)
  return made
}

function roundTicks(low, high, count, least) {
  const rough = Math.max((high - low) / count, least)
  const decade = 10 ** Math.floor(Math.log10(rough))
  const step = decade * [1, 2, 5, 10].find(multiple => decade * multiple >= rough)
  const options = {maximumFractionDigits: Math.min(20, Math.max(0, -Math.floor(Math.log10(step))))}
  const ticks = []
  for (let k = Math.ceil(low / step) || 0; k * step <= high; k++) {
    ticks.push([k * step, (k * step).toLocaleString("en-US", options)])
  }
  return ticks
}

function scale(values, from, to, slack) {
  const known = values.filter(value => value != null)
  let [low, high] = known.length ? [Math.min(...known), Math.max(...known)] : [0, 1]
  const room = (high - low) * slack || (high > low ? 0 : Math.abs(high) / 10 || 1)
  if (low !== 0 || high === 0) low -= room
  high += room
  return {low, high, place: value => from + (to - from) * (value - low) / (high - low)}
}

function drawSeries(svg, {form, x, y, base, color, width, dash}, across, up) {
  const point = (heights, k) => `${across(x[k]).toFixed(1)} ${up(heights[k]).toFixed(1)}`
  const filled = {fill: color, "fill-opacity": OPACITY[form]}
  if (form === "bars") {
    const bar = (at, k) => {
      const [left, right] = [across(at - width / 2), across(at + width / 2)]
      return `M${left} ${up(0)}V${up(y[k])}H${Math.max(right, left + 1.5)}V${up(0)}Z`
    }
    shape("path", {d: x.map(bar).join(""), ...filled}, svg)
  } else if (form === "band") {
    const outline = [...x.map((_, k) => point(y, k)), ...x.map((_, k) => point(base, k)).reverse()]
    shape("polygon", {points: outline.join(" "), ...filled}, svg)
  } else {
    const step = (_, k) => y[k] == null ? "" : (y[k - 1] == null ? "M" : "L") + point(y, k)
    const stroke = {stroke: color, "stroke-width": width, "stroke-dasharray": dash.join(" ")}
    shape("path", {d: x.map(step).join(""), fill: "none", "stroke-linejoin": "round", ...stroke}, svg)
    if (form === "dots") {
      x.forEach((at, k) => shape("circle", {cx: across(at), cy: up(y[k]), r: 3.5, fill: color}, svg))
    }
  }
}

function drawChart(svg, chart) {
  const box = svg.getBoundingClientRect()
  if (!box.width) return
  const [width, height] = [box.width * HEIGHT / box.height, HEIGHT]
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`)
  svg.replaceChildren()
  const [left, right] = [MARGIN.left, width - MARGIN.right]
  const [top, bottom] = [MARGIN.top, height - MARGIN.bottom]
  const reach = ({form, x, width}) => form === "bars" ? x.flatMap(at => [at - width, at + width]) : x
  const xs = [...chart.series.flatMap(reach), ...chart.x.marks.map(([at]) => at), ...chart.x.reach]
  const ys = [...chart.series.flatMap(s => [...s.y, ...s.base]), ...chart.y.marks.map(([at]) => at), ...chart.y.reach]
  const [x, y] = [scale(xs, left, right, 0.01), scale(ys, bottom, top, 0.05)]
  const ticks = (axis, {low, high}, count) => axis.ticks ?? roundTicks(low, high, count, axis.least_step)

  for (const [at, text] of ticks(chart.y, y, 5)) {
    shape("path", {class: "grid", d: `M${left} ${y.place(at)}H${right}`}, svg)
    shape("text", {x: left - 5, y: y.place(at) + 4, "text-anchor": "end"}, svg, text)
  }
  for (const [at, text] of ticks(chart.x, x, (right - left) / 70)) {
    shape("path", {class: "grid", d: `M${x.place(at)} ${top}V${bottom + 4}`}, svg)
    shape("text", {x: x.place(at), y: bottom + 16, "text-anchor": "middle"}, svg, text)
  }
  shape("text", {x: (left + right) / 2, y: height - 5, "text-anchor": "middle"}, svg, chart.x.label)
  const upright = `translate(11 ${(top + bottom) / 2}) rotate(-90)`
  shape("text", {transform: upright, "text-anchor": "middle"}, svg, chart.y.label)

  for (const series of chart.series) drawSeries(svg, series, x.place, y.place)
  for (const [at, text] of chart.x.marks) {
    const here = x.place(at)
    const anchor = here > right - 50 ? "end" : here < left + 50 ? "start" : "middle"
    shape("path", {class: "mark", d: `M${here} ${top}V${bottom}`}, svg)
    shape("text", {x: here, y: top - 4, "text-anchor": anchor}, svg, text)
  }
  for (const [at, text] of chart.y.marks) {
    shape("path", {class: "mark", d: `M${left} ${y.place(at)}H${right}`}, svg)
    shape("text", {x: right, y: y.place(at) - 5, "text-anchor": "end"}, svg, text)
  }
}
