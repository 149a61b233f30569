import { ErrorCode, Refusal } from "./errors.ts";
import { type Caller, mayUse } from "./features/access.ts";
import { nameLimit } from "./limits.ts";
import type { Registry, View } from "./registry.ts";
import type { Runtime } from "./runtime.ts";
import { type FeedEvent, GAP, type Position } from "./store/feed.ts";

export const LISTS = ["tools", "prompts", "resources"] as const;
export type List = typeof LISTS[number];

/** An open stream that wants to hear of changes. */
export interface Listener {
  readonly caller: Caller;
  readonly lists: readonly List[];
  readonly uris: ReadonlySet<string>;
  /** `position` is where in the feed the change is, unless it happened in this process alone. */
  send(method: string, params: object, position?: Position): void;
}

/** Carries changes, from any process, to the listeners in this one. */
export class Subscriptions {
  #listeners = new Set<Listener>();
  /** How many listeners each caller has. */
  #counts = new Map<string, number>();

  constructor(private runtime: Runtime) {
    for (const topic of ["changed", GAP]) {
      runtime.feed.on(topic, (event) => this.deliver(event, this.#listeners));
    }
  }

  /** Announces a change to a resource, by its URI, or to a list, by its name. */
  changed(subject: string): void {
    this.runtime.feed.publish("changed", subject);
  }

  /** Throws if this process can take no more listeners, or `caller` has half of them. */
  checkRoom(caller: Caller): void {
    const { limits } = this.runtime;
    const own = this.#counts.get(caller.id) ?? 0;
    if (this.#listeners.size < limits.maxListeners && own < limits.maxListeners / 2) return;
    const message = `Too many open streams (${nameLimit(limits, "maxListeners")}).`;
    throw new Refusal(503, ErrorCode.internal, message);
  }

  /** Adds a listener, and returns the function that removes it. */
  add(listener: Listener): () => void {
    const count = (change: number): void => {
      const { id } = listener.caller;
      const total = (this.#counts.get(id) ?? 0) + change;
      if (total > 0) this.#counts.set(id, total);
      else this.#counts.delete(id);
    };
    this.#listeners.add(listener);
    count(1);
    return () => void (this.#listeners.delete(listener) && count(-1));
  }

  /** Tells each listener of the lists that changed in what that listener may see. */
  registryChanged(before: Registry): void {
    for (const listener of this.#listeners) {
      const [was, is] = [before, this.runtime.registry].map((one) => one.view(listener.caller));
      for (const list of listener.lists) {
        if (stampOf(was, list) !== stampOf(is, list)) listener.send(listChanged(list), {});
      }
    }
  }

  deliver({ topic, subject, position }: FeedEvent, listeners: Iterable<Listener>): void {
    if (topic !== GAP && topic !== "changed") return;
    for (const listener of listeners) {
      const subjects = topic === GAP ? [...listener.lists, ...listener.uris] : [subject];
      for (const one of subjects) {
        const list = listener.lists.find((name) => name === one);
        if (list) listener.send(listChanged(list), {}, position);
        else if (listener.uris.has(one) && this.#mayRead(listener.caller, one)) {
          listener.send("notifications/resources/updated", { uri: one }, position);
        }
      }
    }
  }

  #mayRead(caller: Caller, uri: string): boolean {
    const resource = this.runtime.registry.lookUp("resource", uri);
    return resource !== undefined && mayUse(caller, resource.access);
  }
}

export function listChanged(list: List): string {
  return `notifications/${list}/list_changed`;
}

/** A short text that changes when a list does. */
export function stampOf(view: View, list: List): string {
  const stamp = view.hash(list).slice(0, 6);
  return list === "resources" ? stamp + view.hash("resourceTemplates").slice(0, 6) : stamp;
}
