// Light or dark: as the system says, until the reader chooses the other.

const THEME_KEY = 'typewatch-theme';
const systemDark = matchMedia('(prefers-color-scheme: dark)');

function systemTheme() {
  return systemDark.matches ? 'dark' : 'light';
}

/** Storage throws where the browser forbids it. @param {(storage: Storage) => any} use */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

export function otherTheme() {
  return document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark';
}

export function switchTheme() {
  const theme = otherTheme();
  document.documentElement.dataset.theme = theme;
  withStorage((storage) =>
    theme === systemTheme() ? storage.removeItem(THEME_KEY) : storage.setItem(THEME_KEY, theme));
}

/** @param {() => void} onChange */
export function followTheme(onChange) {
  const apply = () => {
    const stored = withStorage((storage) => storage.getItem(THEME_KEY));
    document.documentElement.dataset.theme = stored ?? systemTheme();
    onChange();
  };
  systemDark.addEventListener('change', apply);
  apply();
}
