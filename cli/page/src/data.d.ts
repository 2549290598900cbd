// What `cli/src/commands/html/` puts in the page. `unpack.js` restores its nodes' figures.
// Times are in seconds unless named `_ns`.

type Figure = number | null | undefined;

export interface Page {
  title: string | null;
  version: string;
  reports: Report[];
  models: Model[];
}

export interface Report {
  file: string;
  complete: boolean;
  process: {
    command: string[];
    host: string;
    cpu: string | null;
    rank: number | null;
    debug_build: boolean;
    started: string;
    duration_ns: number;
  };
  /** Only of a merged report. */
  spread?: Spread;
  meters: Meter[];
  system: { total_j: number; parts: string[] } | null;
  /** Callers come before their callees. */
  nodes: CallNode[];
  tracks: { process: string | null; thread: number; rows: Calls[] }[];
  series: Series[];
  never_called: string[];
  warnings: { code: string; message: string }[];
}

export interface Meter {
  id: string;
  key: string;
  kind: string;
  name?: string;
  driver?: string;
  power_limit_w?: number;
  status: "ok" | "partial" | "unavailable";
  reason?: string;
  total_j?: number;
  outside_j?: number;
  repeats_j?: number;
  idle_w?: number;
}

export interface Figures {
  time?: Timing;
  gpu_time?: Timing;
  energy: Energy[];
  counts?: Count[];
  recorded?: Recorded[];
}

export interface CallNode extends Figures {
  title: string;
  parent: number | null;
  place: string;
  calls: number;
  /** The calls that are not recursive, over which totals are shared. */
  outermost: number;
  omitted: number;
  panics?: number;
  in_flight?: number;
  folded?: string;
  spread?: Spread;
  precise?: Figures & { runs: number; converged: boolean; method: string };
  budgets?: { verdict: "ok" | "broken" | "unchecked"; text: string }[];
}

export interface Spread {
  processes: number;
  min: number;
  mean: number;
  max: number;
  slowest: string;
}

export interface Timing {
  value: Figure;
  self: Figure;
  min: Figure;
  median: Figure;
  mean: Figure;
  p99: Figure;
  max: Figure;
  stdev: Figure;
  reason?: string;
}

export interface Energy {
  meter: string | null;
  value: Figure;
  self: Figure;
  low: Figure;
  high: Figure;
  above_idle: Figure;
  method?: string;
  shared: Figure;
  reason?: string;
}

export interface Count {
  exact: string;
  unit: string;
  per_s: Figure;
  energy_j_per_unit: Record<string, number>;
}

export interface Recorded {
  name: string;
  exact: string | null;
  unit: string;
  meter?: string;
  records?: number;
  min?: number;
  mean?: number;
  max?: number;
}

export interface Calls {
  node: number[];
  /** Since the end of the call before, or since the profile began. */
  gap_ns: number[];
  duration_ns: number[];
  /** For each call in turn, its joules on each of the report's meters. */
  energy_j: (number | null)[];
}

export interface Series {
  process: string | null;
  meter: string | null;
  name: string;
  unit: string;
  t_ns: number[];
  values: number[];
  /** The values as text, if numbers would round any. */
  exact: string[] | null;
}

export interface Model {
  file: string;
  name: string;
  complete: boolean;
  search: string;
  command: string[];
  host: {
    name: string;
    cpu: string | null;
    debug_build: boolean;
    meters: { id: string; key: string; name: string | null; power_limit_w: Figure }[];
  };
  meters: string[];
  meter: string | null;
  parameters: { name: string; is_range: boolean; curves: Curve[] }[];
  points: Point[];
  warnings: { code: string; message: string }[];
}

export interface Curve {
  held: string;
  points: number[];
  between: { x: number; time_s: Figure; energy_j: Record<string, number> }[];
}

export interface Point {
  at: string[];
  samples?: number;
  time?: { value_s: number; error_s: Figure };
  energy?: { meter: string; value_j: number; low_j: Figure; high_j: Figure; method: string }[];
  error: string | null;
  best: string[];
}

declare global {
  var uPlot: typeof import("uplot");
}
