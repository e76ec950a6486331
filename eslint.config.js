import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build*/'] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      'no-eval': 'error',
      'no-implied-eval': 'error',
      'no-unused-vars': ['error', { argsIgnorePattern: '^_' }],
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  { ignores: ['proxy/**', 'lib/**'], languageOptions: { globals: globals.node } },
  {
    // Pages show hosts and paths that the adversary chose, and those must stay text.
    files: ['proxy/**', 'lib/**', 'launcher/dsh/plugins/*.js'],
    languageOptions: { globals: globals.browser },
    rules: {
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({
          property,
          message: 'Use textContent or append().',
        })),
      ],
    },
  },
  // Tests hand functions to the browser, and match terminal control codes.
  { files: ['tests/**'], languageOptions: { globals: globals.browser }, rules: { 'no-control-regex': 'off' } },
];
