/** The user's numbered changes, which are resent until the server acknowledges them. See experiment/reducer.py. */
/** @import { Change, ComponentEvent, SendChanges, Settings } from "../types.d.ts" */

class ChangeQueue extends EventTarget {
  /** @type {Settings | undefined} of the drag in progress */
  dragSettings;
  /** @type {Settings[]} the drag's likely next values, most likely first */
  prefetchSettings = [];
  /** @type {Change[]} */
  submitted = [];
  gestureCount = 0; // drags and typed values
  acknowledged = 0; // the highest change number that the server has acknowledged to any component

  get lastSubmittedNumber() {
    return this.submitted.at(-1)?.number ?? 0;
  }

  /** @param {Settings} settings @param {Settings[]} prefetchSettings */
  updateDrag(settings, prefetchSettings = []) {
    if (!this.dragSettings) this.gestureCount++;
    [this.dragSettings, this.prefetchSettings] = [settings, prefetchSettings];
    this.dispatchEvent(new Event("change"));
  }

  /** End the drag without submitting it. */
  clearDrag() {
    [this.dragSettings, this.prefetchSettings] = [undefined, []];
    this.dispatchEvent(new Event("change"));
  }

  /** Submit `settings` and end any drag. If there is an `event`, the server applies it instead of `settings`.
   * @param {Settings} settings @param {SendChanges} sendChanges @param {ComponentEvent} [event] */
  commitSettings(settings, sendChanges, event) {
    if (!this.dragSettings) this.gestureCount++;
    this.submit({ settings, event }, sendChanges);
    this.clearDrag();
  }

  /** Number a change, and send it with all the unacknowledged ones. A drag in progress continues.
   * @param {Partial<Change>} change @param {SendChanges} sendChanges @returns {number} its number */
  submit({ settings = {}, event }, sendChanges) {
    const number = Math.max(this.acknowledged, this.lastSubmittedNumber) + 1;
    this.submitted.push({ number, settings, event });
    sendChanges(this.submitted.filter((change) => change.number > this.acknowledged));
    return number;
  }

  /** @param {number} number of the last change that the server has applied */
  acknowledge(number) {
    this.acknowledged = Math.max(this.acknowledged, number);
  }

  /** Return the settings changed after change number `acknowledged`, including the drag in progress.
   * @param {number} acknowledged @returns {Settings} */
  getPendingSettings(acknowledged) {
    this.acknowledge(acknowledged);
    const pending = this.submitted.filter(({ number }) => number > acknowledged);
    return Object.assign({}, ...pending.map(({ settings }) => settings), this.dragSettings);
  }

  /** Return the latest event of `component` after change number `acknowledged`.
   * @param {string} component @param {number} acknowledged */
  findPendingEvent(component, acknowledged) {
    this.acknowledge(acknowledged);
    return this.submitted.findLast(({ number, event }) => number > acknowledged && event?.component === component)
      ?.event;
  }

  /** Return the pending value of a control's setting, or else the value in its spec.
   * @param {{ name: string, value: any, acknowledged: number }} spec */
  getCurrentValue({ name, value, acknowledged }) {
    const pendingSettings = this.getPendingSettings(acknowledged);
    return name in pendingSettings ? pendingSettings[name] : value;
  }
}

/** One queue per page, so that every player observes every control. */
export const changeQueue = new ChangeQueue();
