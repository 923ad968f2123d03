// The room for labels on the stage, as it is given away.

export class Room {
  constructor({ width, height, covered }) {
    Object.assign(this, { width, height, boxes: [...covered], dots: [] });
  }

  reserveDot(x, y, radius) {
    this.dots.push({ x: x - radius, y: y - radius, width: 2 * radius, height: 2 * radius });
  }

  isTaken(x, y, margin) {
    return this.boxes.some(
      (box) =>
        Math.abs(x - box.x - box.width / 2) < box.width / 2 + margin &&
        Math.abs(y - box.y - box.height / 2) < box.height / 2 + margin,
    );
  }

  /** Puts the label at the first corner where it has a margin, and says if there was one. */
  take(label, corners, { margin, mayCoverDots }) {
    const { width, height } = label;
    const corner = corners.find(([x, y]) => {
      const meets = (box, gap) =>
        x < box.x + box.width + gap &&
        box.x < x + width + gap &&
        y < box.y + box.height + gap &&
        box.y < y + height + gap;
      const isOnStage =
        x >= 2 && y >= 2 && x + width <= this.width - 2 && y + height <= this.height - 2;
      return (
        isOnStage &&
        !this.boxes.some((box) => meets(box, margin)) &&
        (mayCoverDots || !this.dots.some((dot) => meets(dot, 0)))
      );
    });
    if (corner) this.boxes.push(Object.assign(label, { x: corner[0], y: corner[1] }));
    return Boolean(corner);
  }
}
