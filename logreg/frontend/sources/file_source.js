/** The scene source that reads precomputed files. See export/scene_bundle.py and export/scene_encoding.py. */
/** @import { FetchFile, RunFile, SceneBundle } from "../hosts/site/types.d.ts" */
/** @import { ControlSpec, Settings, Source } from "../types.d.ts" */
import { clamp, findNearestIndex, roundToDecimals } from "../numbers.js";

const MAX_CACHE_ENTRIES = 60;
const NEWLINE_BYTE = 10;

/** @implements {Source} */
export class FileSource {
  /** @type {Map<string, Promise<any>>} an LRU cache of decoded files, by path */
  cache = new Map();

  /** @param {SceneBundle} bundle @param {FetchFile} fetchFile @param {Settings} settings of the page's scene */
  constructor(bundle, fetchFile, settings = {}) {
    this.bundle = bundle;
    this.fetchFile = fetchFile;
    this.initialSettings = this.snapSettings({});
    this.settings = this.snapSettings(settings);
  }

  /** Return the stops nearest to `settings`. A missing or invalid value becomes the bundle's initial value.
   * @param {Settings} settings @returns {Settings} */
  snapSettings(settings) {
    const entries = this.bundle.controls.map((spec) => [spec.name, snapToStop(spec, settings[spec.name])]);
    const { value: initial, step } = this.bundle.threshold;
    const requested = Number.isFinite(settings.threshold) ? settings.threshold : initial;
    const snapped = roundToDecimals(clamp(Math.round(requested / step) * step, [step, 1 - step]), 2);
    return { ...Object.fromEntries(entries), threshold: requested === initial ? initial : snapped };
  }

  /** @param {Settings} overrides of `this.settings` @param {string[]} knownChunkIds */
  async fetchScene(overrides, knownChunkIds = []) {
    const settings = this.snapSettings({ ...this.settings, ...overrides });
    try {
      const runFile = await this.loadRunFile(settings);
      const { scene, refused } = runFile.scenes[this.buildKey(settings, true)];
      if (refused) return JSON.stringify({ refused });
      const missingIds = runFile.shared.filter((id) => !knownChunkIds.includes(id));
      const shared = await Promise.all(missingIds.map(async (id) => [id, await this.loadFile(`chunks/${id}.bin`)]));
      const chunks = { ...runFile.chunks, ...Object.fromEntries(shared) };
      const threshold = scene.threshold && { ...scene.threshold, value: settings.threshold };
      return JSON.stringify({ scene: { ...scene, threshold }, chunks });
    } catch {
      return undefined; // a network error
    }
  }

  /** @param {Settings} settings @returns {Promise<RunFile>} */
  loadRunFile(settings) {
    return this.loadFile(`${this.bundle.name}/scene${this.buildKey(settings, false)}.bin`);
  }

  /** @param {string} path */
  loadFile(path) {
    const file =
      this.cache.get(path) ??
      fetchDecompressed(this.fetchFile, path).then(async (blob) => decodeFile(await blob.arrayBuffer()));
    file.catch(() => this.cache.delete(path));
    this.cache.delete(path);
    this.cache.set(path, file);
    const [oldestPath] = this.cache.keys();
    if (this.cache.size > MAX_CACHE_ENTRIES) this.cache.delete(oldestPath);
    return file;
  }

  /** Return the stop indices of either the view controls or the other controls, as "-0-3".
   * @param {Settings} settings @param {boolean} isViewKey */
  buildKey(settings, isViewKey) {
    const specs = this.bundle.controls.filter(({ name }) => this.bundle.view_controls.includes(name) === isViewKey);
    return specs.map(({ name, stops }) => `-${stops.indexOf(settings[name])}`).join("");
  }
}

/** @type {(spec: ControlSpec, value: any) => any} */
function snapToStop({ kind, stops, value: initial }, value) {
  if (stops.includes(value)) return value;
  return kind === "slider" && Number.isFinite(value) ? stops[findNearestIndex(stops, value)] : initial;
}

/** @type {(fetchFile: FetchFile, path: string) => Promise<Blob>} */
export async function fetchDecompressed(fetchFile, path) {
  const { ok, body, status } = await fetchFile(path);
  if (!ok || !body) throw new Error(`Fetching ${path} failed with HTTP status ${status}.`);
  return new Response(body.pipeThrough(new DecompressionStream("gzip"))).blob();
}

/** Decode a scene file into JSON data whose arrays are in the format of `Scene.to_json`. @param {ArrayBuffer} buffer */
function decodeFile(buffer) {
  const fileBytes = new Uint8Array(buffer);
  const headerLength = fileBytes.indexOf(NEWLINE_BYTE);
  return JSON.parse(new TextDecoder().decode(fileBytes.subarray(0, headerLength)), (_, value) => {
    if (!value?.dtype || !value.bytes) return value;
    const [start, length] = [headerLength + 1 + value.bytes[0], value.bytes[1]];
    const bytes = decodeDeltas(fileBytes.subarray(start, start + length), value.shape[0]);
    let binary = "";
    for (let i = 0; i < length; i += 8192) binary += String.fromCharCode(...bytes.subarray(i, i + 8192));
    return { dtype: value.dtype, shape: value.shape, base64: btoa(binary) };
  });
}

/** Invert the bytewise delta encoding along the first axis. @type {(deltas: Uint8Array, stepCount: number) => Uint8Array} */
function decodeDeltas(deltas, stepCount) {
  const [bytes, width] = [new Uint8Array(deltas.length), deltas.length / stepCount];
  for (let column = 0; column < width; column++) {
    let sum = 0;
    for (let step = 0; step < stepCount; step++) {
      sum += deltas[column * stepCount + step];
      bytes[step * width + column] = sum; // modulo 256
    }
  }
  return bytes;
}
