// How a job's condition looks. The daemon has decided it, and the headline's words too.
/** @import { JobSummary } from './types.js' */

/** @type {Record<string, {label: string, tone: string, icon: string}>} */
const CONDITION_LOOKS = {
  leaking: { label: 'Leaking', tone: 'bad', icon: 'rising' },
  died: { label: 'Died', tone: 'bad', icon: 'warning' },
  misuse: { label: 'Misuse', tone: 'warn', icon: 'warning' },
  unseen: { label: 'Unseen', tone: 'quiet', icon: 'unknown' },
  incomplete: { label: 'Incomplete', tone: 'warn', icon: 'warning' },
  unfreed: { label: 'Unfreed', tone: 'calm', icon: 'level' },
  steady: { label: 'Steady', tone: 'calm', icon: 'level' },
  clean: { label: 'Clean', tone: 'good', icon: 'check' },
};

/** @param {JobSummary} job */
export function verdictLook(job) {
  return CONDITION_LOOKS[job.condition] ?? CONDITION_LOOKS.unseen;
}
