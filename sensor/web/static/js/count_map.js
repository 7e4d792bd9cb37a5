// A heat map of where actors had their feet, over the camera's picture, with the chosen zone or line.

import { element, shape } from "./dom.js";
import { tags } from "./drawing_tags.js";
import { livePicture } from "./picture.js";

const COLOURS = [
  [40, 90, 255, 0],
  [40, 200, 255, 150],
  [255, 230, 50, 200],
  [255, 50, 30, 225],
]; // as .map-ramp has them

function colour(share) {
  const position = share * (COLOURS.length - 1);
  const index = Math.min(Math.floor(position), COLOURS.length - 2);
  return COLOURS[index].map((low, channel) => low + (position - index) * (COLOURS[index + 1][channel] - low));
}

/** By the cube root, since one place where someone sits would otherwise hide every path. */
function paint(canvas, seconds) {
  const most = Math.max(...seconds.flat()) || 1;
  const pixels = Uint8ClampedArray.from(seconds.flat().flatMap((each) => colour(Math.cbrt(each / most))));
  Object.assign(canvas, { width: seconds[0].length, height: seconds.length });
  canvas.getContext("2d").putImageData(new ImageData(pixels, canvas.width), 0, 0);
}

/** Gives a function that shows a camera's map in `holder`. */
export function pictureMap(holder) {
  const canvas = element("canvas", { role: "img", ariaLabel: "Heat map of where the time was spent" });
  const outlines = shape("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" });
  const marks = element("span", { className: "marks" });
  let [shown, picture, area] = [null, null, null];
  const label = () => marks.replaceChildren(...(area ? [tags(area, picture.frame)].flat() : []));
  const resized = new ResizeObserver(label);
  return (camera, { zone, line }, seconds) => {
    if (shown !== camera.name) {
      picture?.stop();
      picture = livePicture(() => camera.name, [canvas, outlines, marks]);
      shown = camera.name;
      holder.replaceChildren(picture.frame);
      resized.disconnect();
      resized.observe(picture.frame);
    }
    const [drawn, name] = line ? [camera.lines, line] : [camera.zones, zone];
    area = name && Object.hasOwn(drawn, name) ? { kind: line ? "line" : "zone", name, points: drawn[name] } : null;
    outlines.replaceChildren(...(area ? [shape("polygon", { class: area.kind, points: area.points.join(" ") })] : []));
    label();
    paint(canvas, seconds);
  };
}
