// Numbers, times and frames in words.
/** @import { Frame, Site } from './types.js' */

const WHOLE_NUMBER = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });
const SHORT_NUMBER = new Intl.NumberFormat('en-US',
  { notation: 'compact', maximumSignificantDigits: 3 });
const CLOCK_TIME = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });
const CALENDAR_DAY = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short' });
const NATURAL_ORDER = new Intl.Collator('en', { numeric: true });

/** @param {number} value */
export function formatCount(value) {
  return WHOLE_NUMBER.format(Math.round(value) || 0).replace('-', '−');
}

/** A count of a row that may lack some node's part.
 * @param {{partial?: boolean}} row @param {number} value */
export function leastCount({ partial }, value) {
  return `${partial ? 'at least ' : ''}${formatCount(value)}`;
}

/** Like "1.5k". @param {number} value */
export function formatShort(value) {
  return SHORT_NUMBER.format(value).replace('K', 'k');
}

/** Like "1 rank" or "1,024 ranks". @param {number} count @param {string} noun */
export function plural(count, noun) {
  return `${formatCount(count)} ${noun}${Math.round(count) === 1 ? '' : 's'}`;
}

/** Like "a, b and c". @param {string[]} words */
export function listInWords(words) {
  return [words.slice(0, -1).join(', '), ...words.slice(-1)].filter(Boolean).join(' and ');
}

/** The order of all names: site2 comes before site10. @param {string} a @param {string} b */
export function compareNames(a, b) {
  return NATURAL_ORDER.compare(a, b);
}

/** @param {string} text */
export function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Like "+1,440", "−0.5" or "0". @param {number} value */
export function formatSigned(value) {
  const size = Math.abs(value);
  if (!(size >= 0.05)) return '0';
  return (value < 0 ? '−' : '+') + (size < 10 ? Number(size.toFixed(1)) : formatCount(size));
}

/** @param {number} perMinute */
export function formatRate(perMinute) {
  return `${formatSigned(perMinute)}/min`;
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  if (!(bytes >= 0)) return '–';
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];
  let unit = 0;
  while (bytes >= 1000 * 1024 ** unit && unit < units.length - 1) unit++;
  return `${Number((bytes / 1024 ** unit).toPrecision(3))} ${units[unit]}`;
}

/** A time on a human scale, like "45 s" or "2 h 4 min". @param {number} seconds */
export function formatSpan(seconds) {
  const whole = Math.max(0, Math.floor(seconds));
  const parts = [[whole / 86400, 'd'], [whole / 3600 % 24, 'h'], [whole / 60 % 60, 'min'],
    [whole % 60, 's']].map(([count, unit]) => `${Math.floor(Number(count))} ${unit}`);
  const first = parts.findIndex((part) => !part.startsWith('0'));
  return parts.slice(first).slice(0, 2).filter((part, i) => i === 0 || part[0] !== '0').join(' ');
}

/**
 * An estimate to two digits, as in daemon/base/phrase.c.
 * @param {number} amount
 * @param {[string, number, number][]} units each with its size, and how many of it are too many
 */
function aboutAmount(amount, units) {
  const [name, size] = units.find(([, one, most]) => amount < most * one) ?? units[0];
  const count = Math.max(0, amount) / size;
  const digits = Math.floor(Math.log10(Math.max(count, 1)));
  const step = count < 10 && size === 1 ? 1 : 10 ** (digits - 1);
  return `about ${Number((Math.round(count / step) * step).toPrecision(15))} ${name}`;
}

/** Like "about 3.5 h". @param {number} seconds */
export function aboutSpan(seconds) {
  return aboutAmount(seconds, [['s', 1, 99.5], ['min', 60, 99.5], ['h', 3600, 48],
    ['days', 86400, 730], ['years', 31557600, Infinity]]);
}

/** Like "about 410 MiB". @param {number} bytes */
export function aboutBytes(bytes) {
  return aboutAmount(bytes, [['B', 1, 995], ['KiB', 2 ** 10, 995], ['MiB', 2 ** 20, 995],
    ['GiB', 2 ** 30, 995], ['TiB', 2 ** 40, Infinity]]);
}

/** What handles hold; null if that is nothing, or was not estimated.
 * @param {number | null | undefined} bytes */
export function sizeWords(bytes) {
  return bytes ? aboutBytes(bytes) : null;
}

/** The same, for a row that may lack some node's part.
 * @param {{bytes?: number | null, partial?: boolean}} row */
export function leastSize({ bytes, partial }) {
  return sizeWords(bytes)?.replace('about', partial ? 'at least' : 'about');
}

/** A time on a processor's scale, like "312 ns". @param {number} seconds */
export function formatCost(seconds) {
  if (!(seconds > 0)) return '–';
  if (seconds >= 999.5) return `${formatCount(seconds)} s`;
  const units = ['s', 'ms', 'µs', 'ns'];
  let unit = 0;
  while (seconds * 1000 ** unit < 0.9995 && unit < units.length - 1) unit++;
  return `${Number((seconds * 1000 ** unit).toPrecision(3))} ${units[unit]}`;
}

/** @param {number} fraction */
export function formatShare(fraction) {
  if (fraction > 0 && fraction < 0.0001) return '<0.01%';
  if (fraction < 1 && fraction > 0.999) return '>99.9%';
  return `${Number((fraction * 100 || 0).toPrecision(fraction < 0.1 ? 2 : 3))}%`;
}

/** Seconds since 1970, or 0. @param {string | null} time as in the job document */
export function toSeconds(time) {
  return Date.parse(time ?? '') / 1000 || 0;
}

/** In the reader's time zone, like all times on the page. @param {number} seconds */
export function formatClock(seconds) {
  return CLOCK_TIME.format(seconds * 1000);
}

/** @param {number} seconds */
export function formatDay(seconds) {
  return CALENDAR_DAY.format(seconds * 1000);
}

/** @param {number} seconds */
export function formatMoment(seconds) {
  return `${formatDay(seconds)}, ${formatClock(seconds)}`;
}

/**
 * Like "around 14:20": the further ahead, the coarser. Null where a date would need its year.
 * @param {number} now @param {number} ahead in seconds
 */
export function aboutMoment(now, ahead) {
  if (ahead > 300 * 86400) return null;
  const step = ahead < 300 ? 5 : ahead < 7200 ? 60 : 600;
  const time = Math.round((now + ahead) / step) * step;
  if (ahead > 2 * 86400) return `around ${formatDay(time)}`;
  const day = formatDay(time) === formatDay(now) ? '' : `${formatDay(time)}, `;
  return `around ${day}${formatClock(time).slice(0, step < 60 ? 8 : 5)}`;
}

/** Like "rank 3" or "ranks 0-3, 8". @param {string} ranges */
export function formatRanks(ranges) {
  return ranges && `${/[-,]/.test(ranges) ? 'ranks' : 'rank'} ${spacedRanges(ranges)}`;
}

/** @param {string} ranges */
export function spacedRanges(ranges) {
  return shorten(ranges.replaceAll(',', ', '), 120);
}

/** @param {string} text @param {number} most */
export function shorten(text, most) {
  return text.length <= most ? text : `${[...text].slice(0, most - 1).join('')}…`;
}

/** The names of tests often differ only at their ends, so a long one loses its middle.
 * @param {string} name @param {number} most */
export function shortName(name, most) {
  const letters = [...name];
  if (letters.length > most) letters.splice((most - 1) >> 1, letters.length - most + 1, '…');
  return letters.join('');
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** @param {Frame} frame */
export function frameName(frame) {
  return frame.function ?? 'an unnamed function';
}

/**
 * Like "halo.f90:9", or "libm.so+0x1f0" where the source is unknown.
 * @param {Frame} frame @param {(path: string) => string} [showPath]
 */
export function framePlace(frame, showPath = baseName) {
  if (frame.file) return showPath(frame.file) + (frame.line ? `:${frame.line}` : '');
  return [showPath(frame.object ?? ''), frame.offset].filter(Boolean).join('+');
}

/** The stack from the frame that short displays lead with. @param {Frame[]} stack */
export function fromLeadingFrame(stack) {
  return stack.slice(Math.max(0, stack.findIndex((frame) => frame.user)));
}

/** What a site's final judgement adds to its counts, if anything. @param {Site} site */
export function judgedWords({ judged, growing, peak }) {
  if (judged === 'hoard') return `held up to ${formatCount(peak)} on one rank, freed only at exit`;
  return judged === 'too_short' && !growing ? 'too short to tell if it leaks' : null;
}

export const WHY_NO_LINE = 'requests that complete at once share one handle';

/** Whether it is of the site for requests whose line cannot be known.
 * @param {{call?: string | null}} row */
export function hasNoLine({ call }) {
  return call === 'MPI_Request';
}

/** What stands in for the frames of a site that has none. @param {Site} site */
export function stacklessName(site) {
  if (hasNoLine(site)) return 'An unknown line';
  return site.overflow ? 'All sites past the limit' : 'Unknown caller';
}
