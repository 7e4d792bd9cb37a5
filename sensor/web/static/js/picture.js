// Pictures whose frame has exactly their shape, so that boxes and zones can be laid on by percentages.

import { cameraPath, pause, url } from "./api.js";
import { element, placeBox } from "./dom.js";
import { live } from "./live.js";

const SMALL_WIDTH = 480;
const FASTEST = 300; // milliseconds between a camera's pictures
const PER_CAMERA = 100; // with many cameras, all of them together ask for ten a second
const PATIENCE = 10_000;
export const MAX_LAG = 3; // seconds; a picture that waited longer for its boxes would not be live

function framed(image, ...overlays) {
  const frame = element("span", { className: "frame" }, image, ...overlays);
  image.addEventListener("load", () => frame.style.setProperty("--shape", image.naturalWidth / image.naturalHeight));
  return frame;
}

export function snapshot(proposal, corners = proposal.box) {
  const holder = element("span", { className: "picture" });
  const missing = () => holder.replaceChildren(element("span", { className: "missing" }, "No snapshot"));
  if (proposal.snapshot) {
    const box = element("span", { className: "box" });
    placeBox(box, proposal.type === "labeled" ? corners : null); // an earlier box is of another moment
    const src = `${proposal.snapshot}?${proposal.type}`; // the file is replaced when the proposal ends
    holder.append(framed(element("img", { loading: "lazy", alt: "", src, onerror: missing }), box));
  } else {
    missing();
  }
  return holder;
}

/**
 * Follows the camera that `name()` gives while it is on screen, until `stop` is called.
 * `withBoxes` holds each picture back for as long as the sensor takes over one, or its boxes would trail behind.
 */
export function livePicture(name, overlays, withBoxes = false) {
  const image = element("img", { alt: "", draggable: false });
  const frame = framed(image, ...overlays);
  let asking = false;
  let shownAt = 0;
  let onScreen = false;
  const observer = new IntersectionObserver((entries) => (onScreen = entries.at(-1).isIntersecting));
  observer.observe(frame);
  image.onload = image.onerror = (event) => frame.classList.toggle("blank", event.type === "error");
  frame.classList.add("blank");

  async function fetchPicture(camera) {
    const askedAt = performance.now();
    const address = url(cameraPath(camera.name, "picture"), { small: frame.clientWidth <= SMALL_WIDTH });
    asking = true;
    const picture = await fetch(address, { cache: "no-store", signal: AbortSignal.timeout(PATIENCE) })
      .then((response) => (response.ok ? response.blob() : null))
      .catch(() => null);
    asking = false;
    if (withBoxes && camera.lag <= MAX_LAG) await pause(askedAt + 1000 * camera.lag - performance.now());
    if (askedAt < shownAt || camera.name !== name()) return;
    shownAt = askedAt;
    URL.revokeObjectURL(image.src);
    if (picture) image.src = URL.createObjectURL(picture);
    else frame.classList.add("blank");
  }

  let timer = null;
  function refresh() {
    const cameras = live.state?.cameras ?? [];
    const online = live.connected && cameras.find((camera) => camera.name === name() && camera.state === "online");
    const isPrivate = online?.privacy === "no-pictures";
    if (isPrivate) frame.classList.add("blank");
    else if (online && onScreen && !asking) fetchPicture(online);
    frame.classList.toggle("private", isPrivate);
    frame.classList.toggle("stale", !online);
    timer = setTimeout(refresh, onScreen ? Math.max(FASTEST, PER_CAMERA * cameras.length) : FASTEST);
  }
  refresh();
  const stop = () => {
    clearTimeout(timer);
    observer.disconnect();
    URL.revokeObjectURL(image.src);
  };
  return { frame, stop };
}
