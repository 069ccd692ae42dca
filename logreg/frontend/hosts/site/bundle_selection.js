/** Selection among the Playground's bundles of one dataset, by View and Race. See export/site/contents.py. */
/** @import { ControlSpec, Settings } from "../../types.d.ts" */
/** @import { SceneBundle } from "./types.d.ts" */

const NO_RACE = { value: null, label: "No race" };

/** @type {(controls: ControlSpec[], name: string) => ControlSpec | undefined} */
const findControl = (controls, name) => controls.find((spec) => spec.name === name);

/** @param {SceneBundle[]} bundles */
const listChoiceControls = (bundles) =>
  bundles.flatMap(({ controls }) => controls.filter(({ kind }) => kind === "choice"));

/** Return whether `bundle` has a scene for `value` of the setting `name`. A slider snaps any value to a stop.
 * @type {(bundle: SceneBundle, name: string, value: any) => boolean} */
export function hasStop({ controls }, name, value) {
  const spec = findControl(controls, name);
  return spec ? spec.kind === "slider" || spec.stops.includes(value) : name === "threshold";
}

/** Return the first bundle that matches most of the choices in `settings`. Those in `changed` take priority.
 * @type {(bundles: SceneBundle[], settings: Settings, changed?: Settings) => SceneBundle} */
export function selectBundle(bundles, settings, changed = {}) {
  const names = [...new Set(listChoiceControls(bundles).map(({ name }) => name))];
  const scores = bundles.map(({ controls }) =>
    names
      .filter((name) => (findControl(controls, name)?.stops ?? [NO_RACE.value]).includes(settings[name] ?? null))
      .reduce((score, name) => score + (name in changed ? names.length : 1), 0),
  );
  return bundles[scores.indexOf(Math.max(...scores))];
}

/** Return the initial choices of `bundle` that differ from the first bundle's. A link needs them to select it.
 * @type {(bundles: SceneBundle[], bundle: SceneBundle) => Settings} */
export function getIdentifyingChoices([first], bundle) {
  const specs = listChoiceControls([bundle]).filter(
    (spec) => spec.value !== findControl(first.controls, spec.name)?.value,
  );
  return Object.fromEntries(specs.map(({ name, value }) => [name, value]));
}

/** Return a control for each choice, with the stops of all `bundles` and its value in `controls`.
 * @type {(bundles: SceneBundle[], controls: ControlSpec[]) => ControlSpec[]} */
export function listChoiceSpecs(bundles, controls) {
  return [...Map.groupBy(listChoiceControls(bundles), ({ name }) => name)].map(([name, specs]) => {
    /** @type {Map<any, string>} */
    const labels = new Map(name === "race" ? [[NO_RACE.value, NO_RACE.label]] : []);
    for (const { stops, stop_labels } of specs)
      for (const [i, stop] of stops.entries()) labels.set(stop, stop_labels[i]);
    const value = findControl(controls, name)?.value ?? NO_RACE.value;
    return { ...specs[0], value, stops: [...labels.keys()], stop_labels: [...labels.values()] };
  });
}
