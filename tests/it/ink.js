// Reads a screenshot, and gives a line for each row of cells of the element that shows a screen. A cell is
// " " if it is blank, "#" if it has ink about its middle, and "?" if the ink is to one side.
async (screenshot, selector, cols, rows) => {
  const bytes = Uint8Array.from(atob(screenshot), (char) => char.charCodeAt(0));
  const image = await createImageBitmap(new Blob([bytes]));
  const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
  canvas.drawImage(image, 0, 0);
  const { data } = canvas.getImageData(0, 0, image.width, image.height);
  const colour = (x, y) => data.subarray(4 * (y * image.width + x)).slice(0, 3);

  const element = document.querySelector(selector);
  const box = element.getBoundingClientRect();
  const border = element.clientLeft;
  const width = (box.width - 2 * border) / cols;
  const height = (box.height - 2 * border) / rows;
  const cell = (col, row) => {
    const left = Math.round(box.left + border + col * width);
    const top = Math.round(box.top + border + row * height);
    const middle = left + Math.floor(width / 2);
    const paper = colour(middle, top + 1);
    const inked = [];
    // A slanted letter may reach a pixel into the next cell, and an underline lies lower than this looks.
    for (let x = left + 1; x < left + Math.round(width) - 1; x++) {
      for (let y = top + 4; y < top + 0.75 * height; y++) {
        if (colour(x, y).some((level, index) => Math.abs(level - paper[index]) > 60)) inked.push(x);
      }
    }
    if (inked.length === 0) return " ";
    const centre = inked.reduce((sum, x) => sum + x) / inked.length;
    return Math.abs(centre - middle) <= 1.5 ? "#" : "?";
  };
  const line = (row) => Array.from({ length: cols }, (_, col) => cell(col, row)).join("");
  return Array.from({ length: rows }, (_, row) => line(row));
}
