// Every edit gives a new document and leaves the old one, unknown fields and exact numbers as they were.
export { stepSummary, stepTitle, typeTitle } from "./describe";
export { insertStep, moveStep, placeAfter, removeStep } from "./edits";
export { connect, disconnect, editConnection, toGraph } from "./graph";
export { stepIcon, typeIcon } from "./icons";
export { freshKey, keyProblem, renameStep } from "./keys";
export { stepsAt, updateList, updateStep } from "./lists";
export * from "./structure";
export * from "./types";
export { conditionInWords, scheduleInWords } from "./wording";
