import type * as protocol from "./protocol.js";

export type * from "./protocol.js";

type Fields<Message, Given extends keyof Message = never> = Omit<Message, "type" | Given>;
type Vector = [number, number, number];

export type EngineEvent = Exclude<protocol.FromEngine, protocol.Welcome | protocol.Ack | protocol.Refusal>;
export type Heard = EngineEvent | protocol.Refusal | { type: "connected"; resumed: boolean; backlog: boolean } | { type: "disconnected" };
export type Declaration = Partial<Fields<protocol.Hello, "time" | "keep_s" | "key" | "first_seq" | "heard">>;
export type GuideFields = Partial<Fields<protocol.Guide, "object">>;
export type TriggerFields = Partial<Fields<protocol.Trigger, "object" | "when">>;
export type TrialFields = Fields<protocol.TrialStart, "trial">;

export interface ClientOptions extends Declaration {
  /** By default ws://127.0.0.1:5589. */
  url?: string;
}

export interface Sample {
  /** Seconds on a steady clock. By default, `performance.now()` gives it. */
  time?: number;
  head?: protocol.Head;
  gaze?: protocol.Gaze;
}

/** Where a mesh can be seen through, as a leaf card or a fence can. */
export interface Holes {
  /** Two numbers a vertex, with tiling and offset applied. */
  uvs: ArrayLike<number>;
  /** Up to 256 cells a side. `drawn` has a byte for each, row after row from v = 0, and 0 is a hole. */
  mask: { width: number; height: number; drawn: ArrayLike<number> | string; repeats?: boolean };
}

/** The engine's answer to a guide or trigger, or null if the app cancelled it first. */
export type Outcome<Event> = Promise<Event | null> & { id: string };

/** Speaks for one headset. No method waits, and all of them work with no engine running. */
export class Client {
  constructor(options?: ClientOptions);
  readonly connected: boolean;
  /** The newest foveation hint, or null if none has come for 0.1 s. */
  readonly hint: protocol.Foveation | null;
  /** What to show now: the latest cue of each running guide. */
  readonly cues: protocol.Cue[];

  /** Listen for a type of event. Returns the function that stops listening. */
  on<Type extends Heard["type"]>(type: Type, listener: (event: Extract<Heard, { type: Type }>) => void): () => void;
  /** Send the head, gaze and all that was said since the last frame. Call it once a frame. */
  frame(sample?: Sample): void;
  /** Send only a head and gaze, for a tracker that is faster than the display. */
  sample(sample: Sample): void;
  /** Change what the hello declared. Anything but `events` begins a new subject session. */
  declare(fields: Declaration): void;
  /** End the subject session. */
  close(): void;

  /** Say any scene message. The verbs below are short for this. */
  send(message: protocol.SceneMessage): void;
  mesh(id: string, vertices: ArrayLike<number>, triangles: ArrayLike<number>, holes?: Holes): void;
  object(id: string, fields: Fields<protocol.SceneObject, "id">): void;
  /** Give an object a new pose, which is quicker than describing it again. */
  move(id: string, position: Record<"x" | "y" | "z", number>, rotation: Record<"x" | "y" | "z" | "w", number>): void;
  remove(id: string): void;
  rig(fields: Fields<protocol.Rig>): void;
  /** Another person now wears the headset. */
  subject(id: string, attributes?: protocol.NewSubject["attributes"]): void;
  startTrial(trial: string | number, fields?: TrialFields): void;
  endTrial(): void;
  startPeriod(period: string, fields?: Fields<protocol.PeriodStart, "period">): void;
  endPeriod(period: string): void;
  startMarker(purpose: "calibrate" | "validate", direction: Vector, fields?: { distance_m?: number }): void;
  endMarker(): void;
  /** Draw the eye to an object. Resolves to the cue that ends the guide. */
  guide(object: string, fields?: GuideFields): Outcome<protocol.Cue>;
  /** Resolves when the trigger first fires. */
  trigger(object: string, when: protocol.Trigger["when"], fields?: TriggerFields): Outcome<protocol.Triggered>;
  cancel(id: string): void;
}
