// The optional online map. OpenFreeMap needs no key and no referrer, and allows commercial use, so
// it serves a page opened from disk. Its tiles are vectors, and what draws them is fetched on demand.

const STYLE = "https://tiles.openfreemap.org/styles/positron";
const CREDIT = "OpenFreeMap © OpenMapTiles, data from OpenStreetMap";
const SCRIPTS = {
  "https://unpkg.com/maplibre-gl@5.6.0/dist/maplibre-gl.js":
    "sha384-GfxBM9x46BaAFxtCq39Fxir8fNZ4VDnwgfi6Kzi5/F1tAFsm0amuuV8kd+Pxzuf/",
  "https://unpkg.com/@maplibre/maplibre-gl-leaflet@0.1.3/leaflet-maplibre-gl.js":
    "sha384-LIxE/QjpJKC2A91yD40ZisdYtFbgAjl58jqpo9/MUZNgwhqsTfzwrTlqv6nDdzzB",
};

let tiles;

/** Show or hide the online map, as `layer` says. */
export async function showOnlineMap(map, layer) {
  if (layer.on) tiles ??= load();
  const loaded = await tiles?.catch(() => (tiles = undefined));
  if (layer.on) loaded?.addTo(map).getContainer().style.setProperty("opacity", layer.opacity);
  else loaded?.remove();
}

async function load() {
  for (const [src, integrity] of Object.entries(SCRIPTS)) {
    await new Promise((onload, onerror) => {
      const options = { crossOrigin: "anonymous", integrity, onload, onerror, src };
      document.head.append(Object.assign(document.createElement("script"), options));
    });
  }
  return L.maplibreGL({ style: STYLE, attributionControl: { customAttribution: CREDIT } });
}
