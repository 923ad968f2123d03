// A soft wash of each group's colour beneath its points, so that groups read as regions.
// It is painted small, and the browser smooths it as it stretches it over the stage.

import { groupOf } from "./data.js";
import { channelsOf } from "./dots.js";

const CELL = 8;
const MOST_POINTS = 20000;

/** Blurs the four channels of each cell along one axis, by running averages both ways. */
function soften(cells, lines, lineStride, length, stride, keep) {
  for (let line = 0; line < 4 * lines; line++) {
    let at = (line >> 2) * lineStride + (line & 3);
    for (const step of [stride, -stride]) {
      let average = 0;
      for (let i = 0; i < length; i++, at += step)
        cells[at] = average = cells[at] + keep * (average - cells[at]);
      at -= step;
    }
  }
}

export function paintHaze(canvas, { screen, visible, colours, width, height, area, isFocused }) {
  const [columns, rows] = [width, height].map((side) => Math.ceil(side / CELL));
  const cells = new Float32Array(4 * columns * rows);
  const channels = colours.map(channelsOf);
  const points = visible.subarray(0, MOST_POINTS);
  for (const id of points) {
    const at = 4 * (Math.floor(screen.y[id] / CELL) * columns + Math.floor(screen.x[id] / CELL));
    for (let channel = 0; channel < 3; channel++)
      cells[at + channel] += channels[groupOf[id]][channel];
    cells[at + 3] += 1;
  }
  const spacing = Math.min(Math.sqrt(area / points.length), 90) / CELL;
  const keep = Math.exp(-1 / (0.7 + 0.14 * spacing));
  for (let pass = 0; pass < 2; pass++) {
    soften(cells, rows, 4 * columns, columns, 4, keep);
    soften(cells, columns, 4, rows, 4 * columns, keep);
  }
  const image = new ImageData(columns, rows);
  for (let at = 0; at < cells.length; at += 4) {
    const density = cells[at + 3] * spacing ** 2;
    for (let channel = 0; channel < 3; channel++)
      image.data[at + channel] = cells[at + channel] / cells[at + 3];
    image.data[at + 3] = ((isFocused ? 30 : 62) * density) / (density + 1.6);
  }
  Object.assign(canvas, { width: columns, height: rows });
  canvas.getContext("2d").putImageData(image, 0, 0);
}
