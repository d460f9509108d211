import js from "@eslint/js";
import globals from "globals";

const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
  property,
  message: "Names are anyone's text. Build elements with el() from export/frame/dom.js.",
}));

export default [
  {
    files: ["gisplan/**/*.js"],
    languageOptions: { sourceType: "module", globals: { ...globals.browser, L: "readonly" } },
    rules: {
      ...js.configs.recommended.rules,
      eqeqeq: "error",
      "no-eval": "error",
      "no-restricted-properties": ["error", ...markupSinks],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
];
