// The data that Python writes for pages without a server. See export/scene_bundle.py and export/site/.
import type { Catalog, Step } from "../../lessons/types.d.ts";
import type { Chunks, ControlSpec, Zone } from "../../types.d.ts";

/** The manifest of precomputed scenes, one for each combination of the controls' stops. */
export interface SceneBundle {
  name: string;
  controls: ControlSpec[];
  view_controls: string[]; // the controls that vary within one run file
  threshold: { value: number; step: number };
}

export interface RunFile {
  scenes: Record<string, { scene?: any; refused?: string }>;
  chunks: Chunks;
  shared: string[]; // the ids of chunks that are in separate files
  inactive_reasons: Record<string, string | null>; // by control name
  map: { number: number; zones: Zone[] } | null;
}

/** Fetch the gzip bytes of the file at `path`. */
export type FetchFile = (path: string) => Promise<Response>;

export interface SiteManifest {
  catalog: Catalog;
  steps: Record<string, { card: Step; question: SceneBundle; bundle: SceneBundle }[]>;
  playground: { data: string; title: string; bundles: SceneBundle[] }[];
}
