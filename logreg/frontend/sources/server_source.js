/** The scene source that queries the app's server. See server/scene_route.py. */
/** @import { Settings, Source } from "../types.d.ts" */

const TIMEOUT_MILLISECONDS = 4000;

/** @implements {Source} */
export class ServerSource {
  acceptsAnyValue = true;
  groupId = Math.random(); // a request cancels only those of other groups

  /** @param {string} secret */
  constructor(secret) {
    this.secret = secret;
  }

  /** @param {Settings} settings @param {string[]} knownChunkIds @param {boolean} isPrefetch */
  async fetchScene(settings, knownChunkIds = [], isPrefetch = false) {
    try {
      const response = await fetch(new URL("../scene", import.meta.url), {
        method: "POST",
        headers: { "Scene-Secret": this.secret },
        body: JSON.stringify({ settings, known: knownChunkIds, ahead: isPrefetch, group: this.groupId }),
        signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS),
      });
      return response.status === 200 ? await response.text() : undefined;
    } catch {
      return undefined; // a network error loses only the preview: the change is still submitted when the drag ends
    }
  }
}
