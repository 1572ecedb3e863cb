// Every edit gives a new document and leaves the old one, unknown fields and exact numbers as they were.
export { stepSummary, stepTitle, typeTitle } from "./describe";
export { insertStep, moveStep, placeAfter, removeStep } from "./edits";
export { stepIcon } from "./icons";
export { freshKey, keyProblem, renameStep } from "./keys";
export { updateStep } from "./lists";
export * from "./structure";
export * from "./types";
export { conditionInWords } from "./wording";
