// The lesson data that Python sends. See lessons/presentation.py.
import type { ControlSpec, SendChanges } from "../types.d.ts";

export interface Lesson {
  name: string;
  title: string;
  number: number | null;
  summary: string;
  section: string;
  minutes: number;
  conclusion: string;
  steps: { id: string; title: string }[];
  next_lesson: string | null; // its name
}

export interface Catalog {
  lessons: Lesson[];
  thumbnails: Record<string, string>; // URLs by lesson name
  errors: string[];
}

export interface Step {
  id: string;
  title: string;
  data: string; // the dataset's title
  question: string;
  kind: "choice" | "number" | "sentence";
  choices: string[];
  answer: string;
  number: { value: number; tolerance: number; within: string; percent: boolean } | null;
  explanation: string; // each interpolated number is delimited by "\0"
  explore: string;
  notes: string[];
  errors: string[];
}

/** A student's progress on one step. */
export interface Attempt {
  prediction: string;
  hasRun: boolean;
}

/** A null `lesson` is the lesson list, and the step after the last is the summary. */
export interface Route {
  lesson: string | null;
  step: number;
  revealed: boolean;
}

/** The operations that the app and the static site implement differently. */
export interface Host {
  navigate(route: Route): void;
  sendChanges: SendChanges;
}

/** The state of a step whose experiment has been run. */
export interface RunState {
  controls: ControlSpec[];
  changed: boolean; // the settings differ from the step's
  acknowledged: number;
}
