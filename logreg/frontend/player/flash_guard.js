/** Limits playback to three flashes a second, since more can cause a seizure (WCAG 2.3.1). */

const MIN_REVERSAL_INTERVAL_MILLISECONDS = 1000 / 3;
const MAX_FLASHING_FRACTION = 0.05; // of the sample points

export class FlashGuard {
  /** @type {Uint8Array} of each sample point in the last accepted frame */
  shades = new Uint8Array();
  directions = new Int8Array(); // the sign of each sample point's last change
  changeTimestamps = new Float64Array();

  /** Record the frame and return true, unless too many of its `shades` reverse a recent change.
   * @param {Uint8Array} shades @param {number} timestamp */
  acceptFrame(shades, timestamp) {
    if (shades.length !== this.shades.length) {
      this.shades = shades;
      this.directions = new Int8Array(shades.length);
      this.changeTimestamps = new Float64Array(shades.length);
    }
    const directions = Int8Array.from(shades, (shade, i) => Math.sign(shade - this.shades[i]));
    const reversals = directions.filter(
      (direction, i) =>
        direction * this.directions[i] < 0 && timestamp - this.changeTimestamps[i] < MIN_REVERSAL_INTERVAL_MILLISECONDS,
    );
    if (reversals.length > MAX_FLASHING_FRACTION * shades.length) return false;
    directions.forEach((direction, i) => {
      if (direction) [this.directions[i], this.changeTimestamps[i]] = [direction, timestamp];
    });
    this.shades = shades;
    return true;
  }
}
