/** The entry point of the report, which draws each embedded scene in its figure. See export/report.py. */
import { Player } from "../../player/player.js";
import { loadPlotly } from "./bundle_player.js";

const { scenes, plotly } = JSON.parse(document.getElementById("manifest")?.textContent ?? "");

await loadPlotly(() => fetch(`data:application/gzip;base64,${plotly}`));
for (const figure of document.querySelectorAll("figure")) {
  new Player(figure).load(scenes[Number(figure.dataset.scene)]);
}
document.querySelector("main")?.removeAttribute("aria-busy");
