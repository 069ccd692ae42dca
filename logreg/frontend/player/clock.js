/** The playback clock. Time is in the timeline's unit, such as epochs; a position is a fractional step index. */
/** @import { Timeline, Vector } from "../types.d.ts" */
import { clamp, findPosition, interpolate } from "../numbers.js";

const DURATION_SECONDS = 5;

export class Clock {
  /** @type {Vector} of the recorded steps */
  times = [0];
  position = 0;
  pausedTime = Infinity; // Infinity means the last step, whatever the run's length
  easingExponent = 1;
  speed = 1;
  isPlaying = false;

  get lastStep() {
    return this.times.length - 1;
  }

  get playheadTime() {
    return interpolate((step) => this.times[step], this.position);
  }

  /** The time to keep when the timeline changes. */
  get time() {
    return this.isPlaying ? this.playheadTime : this.pausedTime;
  }

  /** Switch to `timeline`, keeping the time. @param {Timeline | null} timeline */
  setTimeline(timeline) {
    const { time } = this;
    this.times = timeline?.values ?? [0];
    this.easingExponent = timeline?.easing_exponent ?? 1;
    const position = findPosition(this.times, time);
    this.position = this.isPlaying ? position : Math.round(position);
  }

  /** Return the playhead's position in `times`. While paused, it is the last step that is not after the playhead.
   * @param {Vector} times */
  getPosition(times) {
    if (this.isPlaying) return findPosition(times, this.playheadTime);
    return this.pausedTime === Infinity ? times.length - 1 : Math.floor(findPosition(times, this.playheadTime));
  }

  /** Play `timeline` from step 0, unless it has an initial step or the user prefers reduced motion.
   * @param {Timeline | null} timeline */
  startTimeline(timeline) {
    this.setTimeline(timeline);
    const prefersReducedMotion = matchMedia("(prefers-reduced-motion: reduce)").matches;
    const initialStep = timeline?.initial_step ?? (prefersReducedMotion ? this.lastStep : undefined);
    if (initialStep === undefined) this.restart();
    else this.seek(initialStep);
  }

  restart() {
    this.seek(0);
    this.isPlaying = this.lastStep > 0;
  }

  togglePlayback() {
    if (this.isPlaying) this.seek(this.position);
    else if (this.position >= this.lastStep) this.restart();
    else this.isPlaying = true;
  }

  /** Pause at the recorded step at or before `position`. @param {number} position */
  seek(position) {
    this.position = clamp(Math.floor(position), [0, this.lastStep]);
    this.pausedTime = this.position < this.lastStep ? this.times[this.position] : Infinity;
    this.isPlaying = false;
  }

  /** @param {number} elapsedSeconds */
  advance(elapsedSeconds) {
    const previousProgress = (this.position / this.lastStep) ** (1 / this.easingExponent);
    const progress = previousProgress + (elapsedSeconds * this.speed) / DURATION_SECONDS;
    if (progress < 1) this.position = progress ** this.easingExponent * this.lastStep;
    else this.seek(this.lastStep);
  }
}
