// The shapes that several scripts share, for `tsc`. The server's side of them is in
// annotation/protocols/, annotation/api/payloads.py and frontend/work/config.py.

type Answers = Record<string, any>;
type Given = { answers: Answers; confidence: Record<string, number> };
type Option = { value: string | number; key: string; label: string; help?: string };
type Mark = { name: string; label: string; extent: string };

interface Question {
  name: string;
  kind: string;
  prompt: string;
  help: string;
  options: Option[];
  confidence: boolean;
  show_if: Record<string, Option["value"][]>;
  revises: string | null;
  least?: number;
  most?: number;
}

interface Protocol {
  title: string;
  marks: Mark[];
  questions: Question[];
  readings: { when: Answers; text: string }[];
  context?: number;
  show?: string[];
}

interface Item {
  id: number;
  tokens: string[];
  /** The tokens that have no space after them. */
  glued: number[];
  direction: "ltr" | "rtl";
  /** Tokens that are written as one word. */
  joined?: [first: number, afterLast: number, word: string][];
  columns?: [header: string, cell: string][];
  spans: Record<string, number[]>;
  /** By question, then by the answer to the question that it depends on. */
  suggestions: Record<string, Record<string, { kept: number[]; automatic: boolean }>>;
}

type Context = Record<"before" | "between" | "after", Pick<Item, "tokens" | "glued" | "direction" | "joined">[]>;

/** What `h` takes as children. */
type Content = Node | string | false | null | undefined | Content[];
type Step = { widget: import("../../frontend/static/vendler/js/kinds/base.js").Widget; part: string };
type Suggestion = { answer: any; automatic?: boolean };
type Controls = { part?: string; choose(value: any): void; enter(): void; edited(): void; press(key: string): void };
type SheetListeners = { onChange?(given: Given): void; onSubmit(given: Given): void };
type BuildElement = <Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag, attributes?: Record<string, any>, ...children: Content[]
) => HTMLElementTagNameMap[Tag];

interface Config {
  protocol: Protocol;
  /** The address of each kind's widget. */
  kinds: Record<string, string>;
  study: string;
  member: string;
  guidelines: any;
  headers: Record<string, string>;
  extensions: string[];
  /** Only where the study has a quality loop. */
  quality: { inbox: string; newcomer: boolean; too_fast: number };
  /** Only in a preview. */
  item: Item;
  context?: Context;
}

interface Lease {
  lease: number;
  level: string;
  item: Item;
  context?: Context;
  previous?: Given;
  feedback: any;
}

type Opinion = { judgement: number; level: string; yours: boolean; answers: Answers; differs: string[]; remark: string };

/** What the annotator's page gives to its extensions. */
interface Page {
  config: Config;
  request(method: "GET" | "POST", path: string, body?: object): Promise<any>;
  act(action: () => unknown): Promise<void>;
  next(): Promise<void>;
  revisit(): Promise<void>;
  say(message: string): void;
  warn(message: string): void;
  addTool(key: string | undefined, label: string, action: () => unknown): HTMLButtonElement;
  on<Name extends keyof PageEvents>(event: Name, listener: (...values: PageEvents[Name]) => unknown): void;
}

interface PageEvents {
  ready: [];
  item: [lease: Lease];
  sending: [lease: Lease, body: Given & { seconds: number; provisional?: boolean }];
  answered: [lease: Lease, reply: { next: Lease | null; surplus: boolean }];
  idle: [box: HTMLElement, counts: { answered: number; left: number; skipped: number; paused: boolean }];
}

// Only a template knows whether an element exists and what it is, and the browser tests check that.
// So a look-up or an event gives this type, in place of a cast at each use.
interface Found extends HTMLElement {
  value: any;
  checked: boolean;
  disabled: boolean;
  files: FileList;
  form: HTMLFormElement;
  elements: Record<string, any>;
  dataset: Record<string, string>;
  close(): void;
}

type Listener<Event> = (event: Event & { target: Found }) => unknown;

declare function addEventListener(type: "keydown", listener: Listener<KeyboardEvent>): void;

interface HTMLElement {
  addEventListener<Name extends keyof HTMLElementEventMap>(type: Name, listener: Listener<HTMLElementEventMap[Name]>): void;
}

interface Element {
  closest(selectors: string): Found;
}

interface ParentNode {
  querySelector(selectors: `form${string}`): HTMLFormElement;
  querySelector(selectors: string): Found;
  querySelectorAll(selectors: string): NodeListOf<Found>;
}

interface Document {
  getElementById(id: string): Found;
  getElementsByName(name: string): NodeListOf<Found>;
  elementFromPoint(x: number, y: number): Found | null;
  addEventListener<Name extends keyof DocumentEventMap>(type: Name, listener: Listener<DocumentEventMap[Name]>): void;
}
