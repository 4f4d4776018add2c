// The parts of the job document (docs/api.md) that the page reads, and what views get.
/** @import { Feed } from './feed.js' */
/** @import { Route } from './route.js' */

/**
 * @typedef {{created: number, committed: number, freed: number, live: number}} Counts
 * @typedef {{counts: Counts, peak: number, growth_per_minute: number, growing: boolean,
 *   ignored?: boolean, ignored_live?: number, bytes?: number | null,
 *   ignored_bytes?: number | null, judged?: string | null,
 *   partial?: boolean}} Figures of a site, a rank or a kind
 * @typedef {{function: string | null, file: string | null, line: number | null,
 *   object: string | null, offset: string | null, user: boolean}} Frame
 * @typedef {Figures & {id: string, call: string, example: string | null, type_name: string | null,
 *   calls: number, seconds: number, ignored: boolean, overflow: boolean, truncated: boolean,
 *   rank_ranges: string, trend?: number[], stack: Frame[], via: string | null,
 *   launch?: string | null, growing_ranks?: string | null,
 *   top_ranks?: {rank: number | null, host: string, live: number}[] | null,
 *   live_at_most?: number, job_live?: number}} Site only one rank's sites have the last two
 * @typedef {Figures & {rank: number | null, host: string, pid: number, state: string,
 *   rss_bytes: number, top_sites?: Record<string, number> | null,
 *   launch_id?: string | null, launch?: string | null,
 *   launchPlace?: number}} Rank the page adds the last two
 * @typedef {{id: string, handle: string, live: number, misuses: number, growth_per_minute: number,
 *   growing: boolean, judged: string | null, ignored: boolean,
 *   rank_ranges: string}} Leftover what one launch left or misused at a site
 * @typedef {{id: string, name: string, command: string[], rank_count: number, state: string,
 *   started: string, seconds: number | null, live: Record<string, number>, sites: Leftover[],
 *   cut?: Record<string, number>}} Launch
 * @typedef {{growth_per_minute?: number | null, verdict?: string | null}} NodeTrend
 * @typedef {NodeTrend & {host: string, state: string, updated: string,
 *   live: Record<string, number>, rank_ranges: string, partial?: boolean,
 *   handles?: Record<string, NodeTrend> | null}} Host
 * @typedef {{kind: string, call: string, detail: string | null, count: number, rank_ranges: string,
 *   site_id: string | null, stack: Frame[], created_site_id: string | null,
 *   created_stack: Frame[] | null, freed_site_id: string | null,
 *   freed_stack: Frame[] | null, launch?: string | null, ignored?: boolean,
 *   partial?: boolean}} Finding
 * @typedef {{resource: string, limit: number | null, source: string | null, used: number,
 *   rank: number | null, host: string, level: string, growth_per_minute: number | null,
 *   seconds_left: number | null, after_time_limit: boolean, explained: boolean | null,
 *   reached: boolean, handle: string | null,
 *   series: {time: string, used: number}[] | null}} Limit
 * @typedef {{id: string, rule: string, state: string, host: string, started: string,
 *   ended: string | null, site_id: string | null, rank_ranges: string, live: number,
 *   growth_per_minute: number, rss_bytes: number, stack: Frame[] | null,
 *   level?: string, bytes?: number | null, seconds_left?: number | null,
 *   handle: string | null, text?: string, via?: string | null}} Alert
 * @typedef {{name: string, path: string[], entries: number, created: number, freed: number,
 *   net_live: number, seconds: number, unmatched_ends: number}} Region
 * @typedef {{time: string, counts: Counts, low: number, high: number, rss_bytes: number}} Sample
 * @typedef {{sequence: number, time: string, rank: number | null, host: string, call: string,
 *   value: string, result: number, site_id: string | null, frame: Frame | null}} CallEvent
 * @typedef {{name: string, file?: string | null, calls: number, seconds: number}} Cost
 * @typedef {Cost & {total_calls: number, total_seconds: number, recursive: boolean,
 *   callers?: Cost[], callees?: Cost[]}} FunctionCost
 * @typedef {{calls: number, seconds: number, sampled: boolean, share: number, routines: Cost[],
 *   functions: FunctionCost[]}} Profile
 */

/**
 * @typedef {object} Block the figures of one kind of handle
 * @property {string} verdict
 * @property {string[]} incomplete_reasons
 * @property {Counts} counts
 * @property {number} peak
 * @property {number} ignored_live
 * @property {number | null} bytes at the top level, of all kinds
 * @property {number} growth_per_minute
 * @property {number} site_count
 * @property {boolean} [partial] whether that is only a least number
 * @property {number} finding_count
 * @property {number} misuse_count
 *
 * @typedef {{ranks: Rank[], sites: Site[], findings: Finding[], profile?: Profile,
 *   series?: Sample[], cut?: Record<string, number>}} Lists of a block
 *
 * @typedef {object} KindFacts what the page works out for a block
 * @property {string} name empty while the job has used no kind
 * @property {string} noun what to call one of its handles
 * @property {string} condition
 * @property {string[]} gaps why this kind alone may be undercounted
 * @property {boolean} growing
 *
 * @typedef {Block & Lists & KindFacts} Kind
 */

/**
 * @typedef {object} JobFacts
 * @property {string} id
 * @property {string} name
 * @property {string} user
 * @property {string[]} command
 * @property {string | null} scheduler_id
 * @property {string | null} [scheduler_alias]
 * @property {string | null} mpi
 * @property {string} state
 * @property {string} condition
 * @property {{level: string, text: string, handle: string | null, site_id: string | null,
 *   frame: Frame | null, via: string | null, resource: string | null,
 *   seconds_left: number | null, rank_ranges: string | null}} headline
 * @property {number | null} exit_status
 * @property {boolean} complete
 * @property {string[]} notes
 * @property {string} started
 * @property {string} updated
 * @property {string | null} ended
 * @property {string | null} time_limit
 * @property {number} rss_bytes
 * @property {number | null} datatype_bytes
 * @property {string} missing_ranks
 * @property {number} rank_count
 * @property {number} [launch_count]
 * @property {Host[]} hosts
 * @property {string[]} watched
 * @property {Limit[]} limits
 * @property {Record<string, Block>} [handles]
 *
 * @typedef {JobFacts & Block} JobSummary as /api/v1/jobs lists it
 * @typedef {JobSummary & Lists & {alerts: Alert[], regions: Region[], launches: Launch[]}} Job
 */

/**
 * @typedef {object} Passing what is shown but not worth a link
 * @property {number | null} pointedTime in the charts
 * @property {string | null} pointedKey the rank or frame under the pointer or in focus
 * @property {CallEvent[] | null} pausedEvents
 *
 * @typedef {object} Page
 * @property {Feed} feed
 * @property {Route} route
 * @property {Passing} passing
 * @property {(changes: Route) => void} amend changes the route, without a step in the history
 * @property {(changes: Partial<Passing>) => void} show
 */

export {};
