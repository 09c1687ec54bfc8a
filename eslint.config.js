import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  // A default method of Widget names the parameters that it ignores, for those who override it.
  { rules: { "no-unused-vars": ["error", { argsIgnorePattern: "^_" }] } },
  { files: ["**/static/**"], languageOptions: { globals: globals.browser } },
  { files: ["tests/js/**"], languageOptions: { globals: globals.node } },
];
