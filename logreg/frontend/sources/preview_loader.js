/** Fetches and caches the scenes of a drag: the latest settings first, then prefetches. */
/** @import { Chunks, Preview, Settings, Source } from "../types.d.ts" */
import { parseSceneJson, resolveChunks } from "../player/scene.js";

const MAX_CACHE_ENTRIES = 150;
// A second request keeps the source busy while the first response is in transit. At a slow source it would only queue.
const MAX_PIPELINED_REQUESTS = 2;
const MAX_PIPELINED_LATENCY_MILLISECONDS = 100;

export class PreviewLoader {
  /** @type {Map<string, Preview>} keyed by the JSON of the settings */
  cache = new Map();
  /** @type {string | undefined} */
  requestedKey;
  /** @type {string[]} */
  prefetchKeys = [];
  latestRequestId = 0;
  deliveredRequestId = 0; // responses to earlier requests are stale
  /** @type {Map<string, number>} by the key of each fetch in progress, the latest request for it; 0 if there is none */
  pendingRequestIds = new Map();
  maxPendingCount = 1;

  /** @param {Source} source @param {Chunks} pageChunks @param {(preview: Preview) => void} onPreview */
  constructor(source, pageChunks, onPreview) {
    this.source = source;
    this.pageChunks = pageChunks;
    this.onPreview = onPreview;
  }

  /** @param {Settings} settings @param {Settings[]} prefetchSettings each overrides `settings` */
  requestPreview(settings, prefetchSettings) {
    this.prefetchKeys = prefetchSettings.map((overrides) => JSON.stringify({ ...settings, ...overrides }));
    const key = JSON.stringify(settings);
    if (key !== this.requestedKey) this.latestRequestId++;
    this.requestedKey = key;
    if (this.pendingRequestIds.has(key)) this.pendingRequestIds.set(key, this.latestRequestId);
    this.deliverCached();
    this.fetchNext();
  }

  /** Deliver no preview until the next request. */
  cancel() {
    [this.requestedKey, this.prefetchKeys, this.deliveredRequestId] = [undefined, [], this.latestRequestId];
  }

  deliverCached() {
    const preview = this.requestedKey && this.cache.get(this.requestedKey);
    if (preview) this.deliverPreview(this.latestRequestId, preview);
  }

  /** @param {number} requestId @param {Preview} preview */
  deliverPreview(requestId, preview) {
    if (requestId <= this.deliveredRequestId) return;
    this.deliveredRequestId = requestId;
    this.onPreview(preview);
  }

  async fetchNext() {
    const { pendingRequestIds } = this;
    const isPrefetch = this.latestRequestId === this.deliveredRequestId;
    const key = isPrefetch ? this.prefetchKeys.find((key) => !this.cache.has(key)) : this.requestedKey;
    if (!key || pendingRequestIds.has(key) || pendingRequestIds.size >= (isPrefetch ? 1 : this.maxPendingCount)) return;
    pendingRequestIds.set(key, isPrefetch ? 0 : this.latestRequestId);
    const startTime = performance.now();
    const json = await this.source.fetchScene(JSON.parse(key), Object.keys(this.pageChunks), isPrefetch);
    const isFast = performance.now() - startTime < MAX_PIPELINED_LATENCY_MILLISECONDS;
    this.maxPendingCount = json && isFast ? MAX_PIPELINED_REQUESTS : 1;
    const requestId = pendingRequestIds.get(key) ?? 0;
    pendingRequestIds.delete(key);

    if (!json) this.prefetchKeys = []; // do not prefetch from an overloaded source
    if (json || !isPrefetch) this.deliverPreview(requestId, json ? this.cacheResponse(key, json) : {});
    this.deliverCached();
    this.fetchNext();
  }

  /** @param {string} key @param {string} json @returns {Preview} */
  cacheResponse(key, json) {
    const { refused: error, scene, chunks } = parseSceneJson(json);
    const preview = error ? { error } : { scene: resolveChunks(scene, { ...this.pageChunks, ...chunks }) };
    this.cache.set(key, preview);
    const [oldestKey] = this.cache.keys();
    if (this.cache.size > MAX_CACHE_ENTRIES) this.cache.delete(oldestKey);
    return preview;
  }
}
