// How the condition of a job, or of one of its kinds, looks.

/** @type {Record<string, {label: string, tone: string, icon: string}>} */
const CONDITION_LOOKS = {
  exhausted: { label: 'Exhausted', tone: 'critical', icon: 'stop' },
  'running-out': { label: 'Running out', tone: 'critical', icon: 'stop' },
  leaking: { label: 'Leaking', tone: 'bad', icon: 'rising' },
  died: { label: 'Died', tone: 'bad', icon: 'warning' },
  misuse: { label: 'Misuse', tone: 'warn', icon: 'warning' },
  unseen: { label: 'Unseen', tone: 'quiet', icon: 'unknown' },
  incomplete: { label: 'Incomplete', tone: 'warn', icon: 'warning' },
  unfreed: { label: 'Unfreed', tone: 'calm', icon: 'level' },
  steady: { label: 'Steady', tone: 'calm', icon: 'level' },
  clean: { label: 'Clean', tone: 'good', icon: 'check' },
};

/** @param {{condition: string}} subject */
export function verdictLook({ condition }) {
  return CONDITION_LOOKS[condition] ?? CONDITION_LOOKS.unseen;
}
