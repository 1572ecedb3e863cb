export const AttentionCount = () => null;
