import type { Camera, Object3D, Quaternion, Vector3, WebGLRenderer } from "three";
import { Client } from "../client.js";
import type { ClientOptions, Cue, GuideFields, Outcome, TrialFields, Trigger, TriggerFields, Triggered } from "../client.js";

/** An object of the scene, or its id. */
export type Thing = Object3D | string;
type With<Fields, Key extends string> = Omit<Fields, Key> & { [key in Key]?: Thing[] | null };

/** Ask for these among an XR session's `optionalFeatures`, to get eye tracking where there is any. */
export const XR_FEATURES: string[];

export interface GazecueOptions extends Omit<ClientOptions, "axes" | "gaze_source" | "in_world" | "two_eyes"> {
  scene: Object3D;
  camera: Camera;
  renderer: WebGLRenderer;
  /** What stands for gaze outside WebXR. By default, the mouse. */
  screenGaze?: "mouse" | "head";
  /** Which objects compete for the eye. By default, those with a name, except bones. */
  competes?: (object: Object3D) => boolean;
  /** False to draw `cues` yourself. */
  showCues?: boolean;
}

/** A client that follows a three.js scene, finds gaze, and shows cues. */
export class Gazecue extends Client {
  constructor(options: GazecueOptions);
  readonly gazeSource: "eyes" | "head" | "mouse";
  /** The head in the world, at the latest update. */
  readonly head: { position: Vector3; rotation: Quaternion };
  /** Gaze relative to the head, or null while there is none. */
  readonly direction: Vector3 | null;

  /** Call it once a frame, just before rendering. `channels` are the values of those declared. */
  update(sample?: { channels?: Array<number | null> }): void;
  idOf(object: Thing): string;
  objectOf(id: string): Object3D | undefined;
  guide(object: Thing, fields?: With<GuideFields, "rivals">): Outcome<Cue>;
  trigger(object: Thing, when: Trigger["when"], fields?: With<TriggerFields, "rivals">): Outcome<Triggered>;
  startTrial(trial: string | number, fields?: With<TrialFields, "objects">): void;
}
