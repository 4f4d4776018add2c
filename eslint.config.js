import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build*/'] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      'max-len': ['error', { code: 100 }],
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      quotes: ['error', 'single', { avoidEscape: true }],
      semi: 'error',
    },
  },
  {
    files: ['web/**'],
    languageOptions: { ecmaVersion: 2021, globals: globals.browser },
    rules: {
      'no-restricted-syntax': ['error', {
        selector: 'ImportDefaultSpecifier, ImportNamespaceSpecifier, ExportDefaultDeclaration',
        message: 'The HTML report joins the modules into one: use named imports and exports.',
      }],
    },
  },
  { files: ['tests/**'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
